from itertools import pairwise

import pytest

from archive.content import CHUNK
from archive.redact.engine.windows import windows


@pytest.mark.parametrize("whole_lines", [True, False])
def test_windows_make_up_the_file_and_do_not_depend_on_its_chunks(whole_lines, rng):
    data = b"\n".join(bytes([65 + line]) * rng.randrange(CHUNK // 2) for line in range(14))
    expected = list(windows([data], whole_lines=whole_lines))
    assert b"".join(window.data[window.start : window.end] for window in expected) == data
    assert all(data.startswith(window.data, window.offset) for window in expected)
    assert not whole_lines or all(window.data[window.end - 1] == 10 for window in expected[:-1])
    for cuts in (1, 5, 300):
        bounds = [0, *sorted(rng.sample(range(len(data)), cuts)), len(data)]
        assert list(windows((data[a:b] for a, b in pairwise(bounds)), whole_lines=whole_lines)) == expected
