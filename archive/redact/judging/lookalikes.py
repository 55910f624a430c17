"""Every reason to keep a value that stands where a secret would. To add one, add a row with an example.

Where the place is certain, only a placeholder, a reference or code keeps a value. Each row must fit the whole value,
so that no password is kept for a few characters that it has by chance.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from archive.redact.engine.layers import base64_reading
from archive.redact.engine.rule import any_of, regex
from archive.redact.judging import vocabulary
from archive.redact.judging.languages import LANGUAGES, spellings
from archive.redact.judging.places import Place
from archive.redact.judging.randomness import randomness, repeats, wordiness, words
from archive.redact.judging.shapes import COMMON, STANDARD, is_chosen, is_passphrase, is_words


class Lookalike(NamedTuple):
    name: str
    reason: str
    example: str
    pattern: str = "(?s:.*)"  # that the whole value matches
    test: Callable[[str], object] | None = None  # that it must also pass


_MASK = r"\*{3}|\.\.\.|#####|\xe2\x80[\xa2\xa6]|\xe2\x97\x8f|xxxx|XXXX|0{10}"  # with a bullet, an ellipsis, a disc
_FILLER = "12345678|abcdefg|abcd1234|abcdef012|abcdef123|abc123def|abc-def|a1b2c3d4|asdfasdf|deadbeef"
_NAME = r"[A-Za-z_$][\w$]*+"
_MEMBER = r"(?:[?!]?\.|::|->)#?"
_USUAL_FOLDER = r"[.~]{1,2}/|/(?:tmp|etc|var|usr|run|opt|srv|mnt|app|api|dev|home|root|Users)/"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DATED = r"[A-Za-z.]+\d{2,4}\W?"  # as people make passwords
_CREDENTIAL = r"(?i)pass|pwd|secret|token|key|change"
_LABEL = "|".join([*spellings(language.passwords for language in LANGUAGES), *sorted(vocabulary.LABELS)])
_EXTENSIONS = (
    "[cm]?[jt]sx?|py|go|rs|rb|java|php|vue|sql|sh|md|txt|log|html?|css|json|ya?ml|toml|xml|ini|conf|env|"
    "pem|key|pub|crt|p12|pfx|jks|png|jpe?g|svg|pdf|csv|zip|gz|com|org|net|io|internal|local"
)


def is_masked(value: str) -> bool:
    """Whether it is a key's shape with the key left out, as docs and logs show it."""
    return bool(regex(rf"\x02|REDACTED|{_MASK}|(?i:example|{_FILLER})").search(value))


def _is_written(value: str) -> bool:
    """Whether its letters are words, so that the signs among them are syntax and not chance."""
    if _brackets_cross(value):
        return False
    value = regex(r"(?i)i18n|l10n|a11y|k8s|e2e").sub("Word", value)
    if len(value) >= 8 and wordiness(value) > 0.75:
        return True
    odd_signs = len(set(value[1:]) & set("!#$%&*+;?@^`|~"))
    return randomness(value) < (0 if regex(r"[a-z]\d+[a-z]").search(value) else 6) - 3 * odd_signs


def _brackets_cross(value: str) -> bool:
    """Whether a bracket is closed by one of another kind, which no template and no code does."""
    expected = []
    for bracket in regex(r"[()\[\]{}]").findall(value):
        if bracket in _CLOSERS:
            expected.append(_CLOSERS[bracket])
        elif expected and expected.pop() != bracket:
            return not regex(r"[\"'`\\]").search(value)  # unless it may be quoted or escaped
    return False


def _has_stand_in(value: str) -> bool:
    if not vocabulary.STAND_INS.isdisjoint(regex(r"[_. -]").split(value.lower())):
        return True
    return not vocabulary.STAND_INS.isdisjoint(words(value)) and randomness(value) < 0


def _only_describes(value: str) -> bool:
    if randomness(value) > 8:
        return False
    parts = [piece for part in words(value) for piece in _apart(part)]
    common = [part in COMMON for part in parts if not part.isdigit()]
    numbers = [part for part in parts if part.isdigit()]
    if sum(common) >= 4 and sum(common) * 3 >= len(common) * 2:
        return True
    if not all(len(number) <= 2 or number.startswith(("123", "128", "256", "456", "512")) for number in numbers):
        return False
    names_secret = regex(_CREDENTIAL).search(value) or "test" in parts
    if regex(r"(?:[a-z]+[_-])+password|password(?:[_-][a-z]+)+").fullmatch(value):
        return True
    if all(common):
        return bool(names_secret or not numbers or regex("[A-Za-z][_ -][A-Za-z]").search(value))
    if numbers and not regex(r"[a-z\d]+(?:[_-][a-z\d]+)+").fullmatch(value):
        return False
    return sum(common) * 2 + bool(names_secret) > len(common)


def _apart(word: str) -> list[str]:
    """The common words that are run together in one such as mysecretpassword, or else the word itself."""
    if word not in COMMON and 5 < len(word) < 32:
        for cut in range(len(word) - 3, 1, -1):
            if word[:cut] in COMMON and (rest := _apart(word[cut:]))[0] in COMMON:
                return [word[:cut], *rest]
    return [word]


def _encodes_stand_in(value: str) -> bool:
    if not (text := base64_reading(value)):
        return False
    return text in ("foo", "bar", "baz") or (len(text) > 3 and lookalike(text, Place.LITERAL) in PLACEHOLDERS)


def _is_label(value: str) -> bool:
    return bool(regex(f"(?i){_LABEL}").search(value)) and is_words(value)


def _is_path(value: str) -> bool:
    folders = regex(r"(?<![^/\\])[A-Za-z.][a-z._-]{2,}(?=[/\\])").findall(value)
    is_rooted = value.startswith(("/", "$")) or value.count("/") + value.count("\\") > 1
    return (_is_written(value) and not regex(r"\w@\w+\Z").search(value)) or (
        is_rooted and any(len(folder) > 3 and randomness(folder) < 0 for folder in folders[:2])
    )


def _is_standard(value: str) -> bool:
    """A random value often has a short name such as "x5" in it, but seldom a longer one."""
    is_long = any(len(name) > 5 for name in regex(STANDARD).findall(value))
    return randomness(value) < (24 if is_long else 4)


def _is_name(value: str) -> bool:
    is_password = regex(r"(?:[A-Z][a-z]+[_-]?){2}\d{2,4}").fullmatch(value)
    return not is_password and sum(word in COMMON for word in words(value)) > 1 and randomness(value) < 0


def _is_identifier(value: str) -> bool:
    """Variables seldom have more than one digit, apart from those in the name of a standard."""
    if regex(r"[a-z][A-Za-z\d]*(?:Key|Token|Secret|Password)\d?").fullmatch(value) and randomness(value) < 20:
        return True
    digits = sum(map(str.isdigit, regex(rf"{STANDARD}|_v\d+").sub("", value)))
    if digits > 1 or randomness(value) >= 4 or value.endswith("!") or is_passphrase(value):
        return False
    return is_words(value) or not value.isalnum() or not is_chosen(value)


# fmt: off
PLACEHOLDERS = (
    Lookalike("marker", "It was redacted before.", "[REDACTED]", r".*(?:\x02|REDACTED).*"),
    Lookalike("mask", "Docs and logs show a key with most of it left out.", "ab12****yz", rf".*(?:{_MASK}).*"),
    Lookalike("example", "It says that it is an example.", "k7Qw9EXAMPLEz", r".*(?i:example).*"),
    Lookalike("filler", "Counting and the alphabet fill the keys in docs.", "abcd1234efgh",
              rf"(?i:(?:{_FILLER}).*|(?=.{{16}}|[a-z_-]{{0,8}}[_-]).*(?:{_FILLER}).*|12345\d*)"),
    Lookalike("repetition", "One or two characters, or a repeated run, only fill space.", "aaaaaaaa",
              test=lambda value: len(set(value)) < 3 or repeats(value)),
    Lookalike("punctuation", "Signs alone are syntax or decoration.", "-=->", r"[\0-/:-@\[-`{-~]*\w?[\0-/:-@\[-`{-~]*"),
    Lookalike("entities", "A page shows a space, a tick or bullets.", "&bull;&bull;",
              r"(?:&(?:[a-z]{2,8}|#x?[\dA-Fa-f]+);)+"),
    Lookalike("brackets", "Brackets around words ask the reader to fill them in.", "<walrus kayak>",
              r"<[^<>]*>|<[A-Za-z-]+|\[[^\[\]]*\]|\([^()]*\)|__\w+__|.*<[\w -]{3,}>.*", _is_written),
    Lookalike("stand-in", "It holds a word such as your or changeme.", "your-walrus-42", test=_has_stand_in),
    Lookalike("description", "Most of its words name or describe a secret.", "MySecurePassword123",
              r"#?[\w .:,'/=-]+[?!]?", _only_describes),
    Lookalike("stock value", "Tutorials and standards use it.", "hunter2",
              r"hunter2|keyboard(?: cat)?|open sesame|(?i:abc_?123!?|n/a)"),
    Lookalike("label", "It is the word for a password in another language.", "Datenbankpasswort", test=_is_label),
    Lookalike("encoded placeholder", "Examples of headers and manifests hold a placeholder in base64.", "Y2hhbmdlbWU=",
              r"[Q-Za-eIP][0-3E-HU-Xk-n][A-Za-z\d+/]{4,62}={0,2}", _encodes_stand_in),
)

REFERENCES = (
    Lookalike("variable", "A shell or a build puts the value there.", "$WALRUS_2",
              r"[\\$]*[$@][A-Z_][A-Z_\d]*|\$env:\w+|%[A-Za-z_]\w*(?:\(.*\))?%|![A-Z_]+!|@[\w.]+@|\$\d"),
    Lookalike("lower-case variable", "So does a script, if the name is made of words.", "$walrusKayak2",
              r"[$@:*&](?:[a-z_][A-Za-z_]+(?:64|\d)|[A-Za-z_]+)(?:(?::\$|\.)[A-Za-z_]+)*", _is_written),
    Lookalike("substitution", "A command or a template is replaced by the value.", "${:WALRUS}",
              r"\\*[$#%]\{.*\}|\{[{$].*|<[?%][=p ].*|[$#]\{[A-Z_{]{3,}.*|\$\([a-zA-Z_<]+(?:[ )].*)?|\\+\(.*\)"),
    Lookalike("template", "Part of it is filled in later.", "db-{walrus}",
              r".*(?:[$#%]\{[\w!#][^}]*\}|\{\{|\{[\w.$]*(?:![rsa])?\}|%\(\w+\)|\$\([a-z]+).*|(?:.*[\W_])?%[sdvq](?:\W.*)?",
              _is_written),
    Lookalike("conversion", "It is a field of a Python format string.", "walrus_kayak!r",
              r"[a-z]+(?:[_.][a-z]+)+![rsa]"),
    Lookalike("quoted variable", "The shell's quotes are closed and opened again around it.", "'$walrus'",
              r"([\"']{1,2})\$[A-Za-z_]+[\"']{1,2}"),
    Lookalike("address", "It says where the secret is kept.", "op://walrus/db",
              r"(?:(?:[a-z][a-z\d+]{1,15}:)?//[\w$<{\[/]|arn:|vault:|file:|env:|urn:|npm:|unix:)(?<!^//\w).*|//[\w-]+\.\w+/.*"),
    Lookalike("path", "It is a file that holds the secret, or a route.", "/run/walrus/db2",
              r"(?:[A-Za-z]:\\|\$\w+/|[~#]/)?[\w.@:/\\-]*[/\\][\w.@:/\\{}?=&#,-]*|(?:\.{1,2}|~)/[\w./-]+",
              lambda value: regex(_USUAL_FOLDER).match(value) or _is_path(value)),
    Lookalike("file or host", "It ends as the name of a file or a host does.", "walrus2.pem",
              rf"[\w./@-]+\.(?:{_EXTENSIONS})(?::\d+)*(?:#[\w-]+)?"),
    Lookalike("mail address", "It is the user's name.", "jo42@walrus.dev", r"[\w.+-]+@(?:[a-z][a-z\d-]*\.)+[a-z]{2,8}"),
    Lookalike("link", "It is a link in Markdown.", "[#41](https://walrus)", r".*\]\((?:https?:|[./#]).*"),
    Lookalike("option", "It is the next option of a command.", "--walrus=", r"--[a-z][a-z-]+(?:=.*)?"),
    Lookalike("selector", "It points to a field of a page.", "#walrus-2", r"[#.][a-z]+(?:[-_][a-z\d]+)+|\w*\[\w+=.*\]"),
    Lookalike("element", "It is a selector that begins with a tag.", "input#walrus2",
              r"(?:input|div|form|span|button|label)[#.][a-z][\w#.>-]*"),
    Lookalike("directive", "Angular's templates give a field a name with it.", "ngModel", r"ng(?:Model|Form)\w*"),
    Lookalike("icon", "Forms show one beside the field.", "mdi-lock-outline", r"(?:mdi|fa|bi|icon)(?:-[a-z]+)+"),
    Lookalike("ciphertext", "Only the holder of another key can read it.", "ENC(k7Qw9z)",
              r"(?:ENC[\[(]|encrypted:|\{cipher\}|Ag[A-D][\w+/]{100}).*"),
    Lookalike("digest", "It is a hash of the secret, with its method in front.", "$2b$12$k7Qw9z",
              r"(?:\$(?:\d[abxy]?|y|argon2\w*|apr1|scrypt|(?:bcrypt|pbkdf2)[\w-]*)\$.{6}|(?:h1|sha\d+|SHA256|md5)[:=-]"
              r"|pbkdf2[_:]|scrypt:|(?i:scram-sha-|\{(?:s?sha|ldap|b?crypt|md\d|pbkdf2|scrypt|argon2)[\w@-]*\})"
              r"|(?:\w+:)?(?:[\da-fA-F]{2}:){5}).*"),
    Lookalike("public key", "It is made to be published.", "ssh-ed25519",
              r"(?:-----|(?:ssh|ecdsa)-(?:rsa|dss|ed2|sha2)|AAAA[BCE]\d[NV]|MFkwEwYH|MII[BC]IjAN|MCowBQYD|age1\w{50}"
              r"|LS0tLS1CRUdJTiB(?:DRVJUSU|QVUJMSU)|(?:pk[_.-]|phc_|pub_|sb_publishable_).{12}).*"),
    Lookalike("id", "It identifies a message, a range of commits or a contract.", "toolu_k7Qw9zk7Qw9z",
              r"(?:toolu|msg|req)_\w{12,}|[\da-f]{7,40}\.{2,3}[\da-f]{7,40}|0x[\da-fA-F]{40}"),
)

CODE = (
    Lookalike("version or date", "Manifests and logs put them after names such as js-tokens.", "^4.0.0",
              r"[v~^<>=]{0,2}\d+(?:\.[\dx*]+)+(?:[-+ ][\w.<>=| ^-]+)?|\d{4}-\d\d-\d\d(?:[T _][\d:.Z+-]+)?"),
    Lookalike("quantity", "It is a limit, a mask or a colour.", "12.hours",
              r"\d+(?:\.\d+)?(?:px|r?em|ms|[smhd]|[KMG]i?B?|\.[a-z_.]{3,})|0x[\da-fA-F]{1,8}|#[\da-f]{3}(?:[\da-f]{3})?"),
    Lookalike("call", "It is a call, an index or a generic type.", "walrus.kayak(tundra2)",
              rf"[!&*@:(\[{{-]{{0,3}}{_NAME}(?:{_MEMBER}{_NAME})*!?[(\[<{{](?![a-z]+\)\d+\W?\Z)"
              r"(?![\w+-]*\d{3}\w*!?\Z)(?:[^~^`@#]|(?<=[(, ])@)*", _is_written),
    Lookalike("attribute", "It is a chain of names, and one of them is common in code.", "self.walrus",
              rf"[!&*@]{{0,2}}{_NAME}(?:{_MEMBER}{_NAME})+(?<!\d)[!?]?",
              lambda value: _is_written(value) and not is_chosen(value)),
    Lookalike("constant", "It is the name of another variable.", "WALRUS_KAYAK", r"[A-Z]{2,}\d?(?:_[A-Z]+\d?|_\d)+",
              lambda value: randomness(value) < 12 or not is_chosen(value)),
    Lookalike("regular expression", "It is a pattern for secrets.", "[a-z]+walrus",
              r".*(?:(?:a-z|A-Z).*\]|(?:0-9|a-f|A-F)\]|\\x\w\w-|\(\?[=:!][.\[(\\a-z]|\\[dwsS][+*{]).*|\.[*+][/$].*|/?\^.*\$/?"),
    Lookalike("pattern with groups", "It is a regular expression between slashes.", "/(walrus)|(kayak2)?",
              r"/\(.*\)[|?*+]\(.*"),
    Lookalike("rules of a form", "It lists what a password must be.", "required|min:8",
              r"[a-z_]{3,}(?::[\w,]+)?(?:\|[a-z_]{3,}(?::[\w,]+)?)+|(?:min|max):\d+"),
    Lookalike("markup", "It is the next attribute, a style or a nested object.", 'walrus="2',
              r".*[a-z]{3}=[\"'].*|.*[a-z]\{[a-z-]{3,}:.*|[{\[]\s*[\"'{].*|(?:id|name|type)=\w.*|</?[a-z]+[ >/].*"),
    Lookalike("between strings", "The quote before it ends a string, and the one after it begins the next.",
              ".$walrus[", r" ?(?:[,+.;:)\]}|&]+ ?[$\w].*[,(\[+.=:?]|[,+.;:)\]}]+\s.*) ?", _is_written),
    Lookalike("joined to a string", "The string has ended, and a variable or the next string follows.", ".$cfg['pw",
              r"[\"']? ?\. ?\$[A-Za-z_]\w*(?:\[[\"'$]|->)[\w\"'$\[\]().>-]*|,[\"'][a-z]\w*"),
)

# Without quotes, in a language where a value would need them.
EXPRESSIONS = (
    Lookalike("identifier", "It is a variable or a type.", "walrus_kayak2", r"[!&*]{0,2}[A-Za-z_]\w*[?!]?",
              _is_identifier),
    Lookalike("member", "It is a chain of names.", "walrus.kayak2", rf"[!&*@]{{0,2}}{_NAME}(?:{_MEMBER}{_NAME})+[!?]?",
              lambda value: _is_written(value) and not (is_passphrase(value) or regex(_DATED).fullmatch(value))),
    Lookalike("long chain", "It has three names or more, and one of them is common in code.", "ctx.params.xsrf",
              r"[a-z]+(?:\.[a-z][A-Za-z]*){2,}",
              lambda value: any(len(word) > 3 and word in COMMON for word in words(value))),
    Lookalike("nesting", "It opens or closes brackets around words.", "[]byte(walrus)",
              r"(?![A-Za-z]+\([a-z]+\)\d+\W?\Z).*[()\[\]{}\"].*", _is_written),
    Lookalike("host or image", "It has a port, or a version as its tag.", "walrus:9000",
              r"[\w.-]+:\d{2,5}|[\w@/-]*\d+\.\d+[\w.-]*", _is_written),
    Lookalike("operation", "Operators join its names, as in minified code.", "!1,e.walrus",
              r"(?:![01]|null|true|false|void|self|this|function)\b.*|.*(?:\}\)|\)[;,{]|\(\)|=>|&&|\|\||[=!]==|>>\d"
              r"|[,;(=?:][a-z]\.[a-z]{2}).*", lambda value: randomness(value) < 12),
    Lookalike("assignment", "It is the next field of a log line, or a chained assignment.", "attempt=3/5",
              r"(?:[a-z_.\d]{3,}|id|\w+(?:Id|Name))=[^=].*|[a-z]{3,}:[\"'].*|-[A-Za-z]+", _is_written),
)

# In a sentence, or under a name that has other meanings.
MENTIONS = (
    Lookalike("standard", "It is the name of an algorithm or a format.", "X25519-wrapped",
              rf"[A-Za-z/-]*?{STANDARD}[\w./-]*", _is_standard),
    Lookalike("measure", "It is a number with its unit.", "90days",
              r"(?:min|max)?\d{1,4}(?:-\d+|-?[a-z]{2,9}(?:-[a-z]+)*)", lambda value: randomness(value) < 8),
    Lookalike("factors", "It says what a password is made of.", "PIN+OTP",
              r"(?i:(?:pin|[ht]?otp|code|salt|token|password)(?:\+(?:pin|[ht]?otp|code|salt|token|password))+)"),
    Lookalike("escaped word", "Bundlers write an accented letter as an escape.", r"v\xE1zan\xE9",
              r"(?=.*\\x)(?:[A-Za-z\x80-\xff]|\\x[C-Fc-f][\dA-Fa-f])+",
              lambda value: value.count("\\") * 5 < len(value)),
    Lookalike("ticket", "It is the number of an issue.", "SEC-7102", r"[A-Z]{2,8}-\d{1,8}|(?:[\w/-]*|PR)#\d+",
              lambda value: not value.istitle() and randomness(value) < 12),
    Lookalike("test", "Test runners print the name of a test after PASS.", "TestRun_Sync2024",
              r"(?:Test|Benchmark|Example|Fuzz)[A-Z_]\w*(?:/.*)?|(?:test|it|should)[_-][\w\[\].:-]+"),
    Lookalike("name", "It is made of several words, two of them common in code.", "getWalrusById2024Kayak",
              r"[\w.:/-]+", _is_name),
    Lookalike("line number", "grep prints it after the name of a file.", "12:const", r"\d{1,6}[:-].*", _is_written),
    Lookalike("participle", "It says what was done to the secret.", "walrus-kayak-wrapped",
              r"[\w-]+-[a-z]{3,}(?:(?<!e)ed|ally|only)"),
)
# fmt: on

_TELLING_RUNS = rf"{_FILLER}|xxxx|0000000000|\.\.\.|example|redacted|your[_-]"
_BY_RUNS_OR_SIGNS = ("marker", "mask", "example", "filler", "link", "regular expression", "markup", "mail address")
_IN_PLACE = {
    Place.LITERAL: (*PLACEHOLDERS, *REFERENCES, *CODE),
    Place.CODE: (*PLACEHOLDERS, *REFERENCES, *CODE, *EXPRESSIONS),
    Place.DOUBTFUL: (*PLACEHOLDERS, *REFERENCES, *CODE, *EXPRESSIONS, *MENTIONS),
}


def lookalike(value: str, place: Place) -> Lookalike | None:
    """The first reason to keep the value in this place, if there is one."""
    if len(value) >= 12 and randomness(value) > 20 and not _may_fit_despite_chance(value, place):
        return None
    for row in _IN_PLACE[place]:
        if regex(row.pattern).fullmatch(value) and (row.test is None or row.test(value)):
            return row
    return None


def _may_fit_despite_chance(value: str, place: Place) -> bool:
    """A shortcut for random values, of which there may be very many. Most rows ask for words or for signs."""
    if not regex(r"[\w+=.-]+").fullmatch(value) or repeats(value):
        return True
    return bool(regex(_TELLING_RUNS).search(value.lower()) or _from_the_start(place).fullmatch(value))


@cache
def _from_the_start(place: Place) -> re.Pattern[str]:
    rows = (row for row in _IN_PLACE[place] if row.test in (None, _encodes_stand_in))
    return regex(any_of(*(row.pattern for row in rows if row.name not in _BY_RUNS_OR_SIGNS)))
