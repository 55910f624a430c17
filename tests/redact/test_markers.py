import pytest

from archive.redact.markers import same_but_for_markers


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ('{"t":"a x b"}', '{"t":"a x b"}', True),
        ('{"t":"a # b"}', '{"t":"a x\\"y b"}', True),
        ('{"t":"a # b y"}', '{"t":"a x b #"}', True),
        ('{"t":"a # b #"}', '{"t":"a x b y b z"}', True),
        ('{"t":"a x b"}', '{"t":"a y b"}', False),
        ('{"t":"a # b"}', '{"t":"a  b"}', False),
        ('{"t":"a # b"}', '{"t":"a x c"}', False),
        ('{"t":"#","uuid":"1","u":"#"}', '{"t":"#","uuid":"2","u":"#"}', False),
        ('{"t":"#"}', '{"t":"x","more":"y"}', False),
        ("PASSWORD=#", 'PASSWORD=a"b', True),
    ],
)
def test_two_lines_could_have_one_original(a, b, same):
    a, b = (line.replace("#", "[REDACTED:token]").encode() for line in (a, b))
    assert same_but_for_markers(a, b) == same_but_for_markers(b, a) == same
