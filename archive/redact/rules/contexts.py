"""Secrets known by a place that has no telling name: a URL, a header, a command, a credential file."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from archive.redact.engine.rule import COOKIE, PASSWORD, Finding, Rule, Trigger, followed_by, found, match_around, regex
from archive.redact.judging.places import Holds, Place
from archive.redact.judging.randomness import words
from archive.redact.judging.shapes import can_only_be_password
from archive.redact.judging.values import judged
from archive.redact.judging.vocabulary import ABOUT
from archive.redact.rules.spans import GUTTER, LINE_END, NEXT_LINE
from archive.redact.secrets import Confidence


class Context(NamedTuple):
    """`pattern` begins at a trigger, or up to `before` ahead of it. Its last group to match is the secret."""

    triggers: list[Trigger]
    pattern: str
    held: Holds = Holds.PASSWORD
    place: Place = Place.LITERAL
    before: int = 0
    prefilter: str = ""  # for a frequent trigger, what must follow it in the raw bytes


def _at(*literals: str, caseless: bool = False) -> list[Trigger]:
    return [Trigger(literal, caseless=caseless) for literal in literals]


_WORD = r"[^\s\"'`\0]"
_ARGUMENT = rf"(?:'([^'\n\0]{{1,200}})'|\"([^\"\n\0]{{1,200}})\"|((?!-){_WORD}{{1,200}}(?<![;,.)])))"
_STRING = r"(?:'([^'\n\0]{1,200})'|\"([^\"\n\0]{1,200})\")"
_SAME_COMMAND = r"(?:(?! \| | && |; )[^\n\0]|(?:\n|\0,\0)(?=[^\n\0]{0,40} -)){0,240}?"
_ECHO = rf"(?:echo|printf)(?: -[ne]| ['\"]%s\s?['\"])? {_ARGUMENT} ?\| ?"
_CREDENTIAL = r"((?>[\w+/=.~|:%-]{8,8192}(?<![.:])))(?!\.\.|[({\[*\xe2])"  # whole, and neither cut short nor a call
_UUID = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
_USER_IN_URL = [Trigger("://", r'[^\s/":]*(?::[^\s"]*)?@')]
# What follows any other long option is that option's value, such as the id after --tenant.
_SWITCH = r"(?:-\w+|-\S+=\S*|--(?:[\w-]*(?:key|token|code)|no-[\w-]+|force|global|quiet|verbose))"
_STORES = ("secret put", "secret create", "secret set", "secrets create", "secrets versions add", "vercel env add")
_SESSION_COOKIE = r"(?i:sess|sid|auth|token|jwt|login|remember|secret|identity|clearance|li_at)"


def _option(option: str, *programs: str) -> Context:
    """An option that takes a password in these programs, and something else in others."""
    return Context(_at(*programs), rf"{_SAME_COMMAND}\s{option}{_ARGUMENT}")


def _compared_with(endings: str, held: Holds) -> Context:
    """A string that comes first in a comparison with a variable whose name has one of these endings."""
    name = rf"[\w.$]{{0,40}}(?i:{endings})(?![\w.\[])"
    signs = _at(*(quote + sign for quote in "\"'" for sign in (".equals(", " == ", " != ", " === ", " !== ")))
    pattern = rf"[\"']({_WORD}{{1,200}})[\"'](?:\.equals\(| [=!]==? ){name}"
    return Context(signs, pattern, held, Place.DOUBTFUL, 120, name)


CONTEXTS = (
    # URLs and connection strings
    Context(
        _USER_IN_URL,
        r"://([^\s/:\"'\0]{0,100}):(?!\d{1,5}(?:[?#][a-z]|/(?![\w+/]{12,}=*@))|\1@)([^\s\"\0]{1,300}?)@(?=[\w\[$<{/])(?![^\s/@\"'\0,]{0,60}@)",
    ),
    Context(
        _USER_IN_URL,
        r"://([\w-]{20,200})(?::[\w-]*)?@(?![\w.-]*(?:sentry|ingest))",
        Holds.TOKEN,
    ),
    Context(_at("@tcp(", "@unix("), rf"\w:({_WORD}+)@(?:tcp|unix)\(", before=80),
    Context(_at("sqlplus ", "jdbc:oracle:thin:"), rf"(?:sqlplus (?:-\w+ )*|jdbc:oracle:thin:)\w+/({_WORD}+)@"),
    Context(_at("&sig=", "?sig=", "-Signature="), r"(?:.sig|-Signature)=([\w%+/=-]{20,400})", Holds.TOKEN),
    Context(_at("?code=", "&code=", "?appid=", "&appid="), r".\w+=([\w%+/=.-]{30,600})", Holds.TOKEN),
    # headers
    Context(
        _at("bearer ", caseless=True),
        rf"(?i)bearer +[\"']?{_CREDENTIAL}",
        Holds.TOKEN,
    ),
    Context(
        _at("authorization", caseless=True),
        r"(?i)authorization[\"'\0\]]{0,2}(?: ?[:=,]|:? =>)? ?[\"'`\0\[]{0,2}"
        rf"(?!aws4|digest)[a-z][\w-]{{1,20}} (?:\w+=\"?(?=\w))?{_CREDENTIAL}",
        Holds.TOKEN,
        prefilter=r"(?!: Bearer )(?! [a-z]+[,.:;])(?! [a-z]+ [a-z]+\b)",
    ),
    # commands
    Context(
        _at(" -u", " --user", " --proxy-user", " --auth ", " -a "),
        rf"(?:curl|https?|wget|xh)(?= ){_SAME_COMMAND}\s(?:-[ua]|--user|--proxy-user|--auth)"
        rf"[ =]*[\"']?(?![+<])[^\s:\"'\0]{{0,100}}[\"']?:(?:{_STRING}(?!\S)|({_WORD}{{1,200}}))",
        before=240,
        prefilter=r"[ =]*[^\s:]{0,100}+:",
    ),
    Context(_at(" -u ", " -u\t"), r" -u [\"']?([^\s:\"'\0]{12,200}):[\"']?\s", Holds.TOKEN),
    _option("-p", "mysql", "mariadb", "7z ", "7za ", "rar "),
    _option("-p ?", "sshpass ", "mongo ", "mongosh ", "mongodump ", "mongorestore ", "mongoexport ", "mongoimport "),
    _option(
        "-p ",
        "docker login",
        "podman login",
        "registry login",
        "az login",
        "acr login",
        "oc login",
        "cf login",
        "skopeo login",
        "cqlsh ",
        "cypher-shell ",
        "twine upload",
        "-keychain ",
        "psexec ",
    ),
    _option("-a ", "redis-cli", "valkey-cli"),
    _option("-P ?", "sqlcmd", "mosquitto_", "zip ", "ipmitool ", "bcp "),
    _option(
        "-w ",
        "ldapsearch",
        "ldapadd",
        "ldapmodify",
        "ldapwhoami",
        "ldapdelete",
        "add-generic-password",
        "add-internet-password",
    ),
    _option("<<< ?", "sudo -S", "-stdin", "vncpasswd ", "secret put ", "secret set ", "--with-token"),
    _option(r"-u [\w.@-]+,", "lftp "),
    _option("/p[: ]", "freerdp ", "signtool "),
    _option("-[AX] ", "snmpwalk ", "snmpget "),
    Context(_at("snmpwalk ", "snmpget "), rf"{_SAME_COMMAND}\s-c (?!public|private){_ARGUMENT}"),
    _option("-t ", "doctl auth "),
    _option("-N ", "ssh-keygen "),
    _option("-k ", "openssl enc ", "openssl aes-", "nuget push "),
    _option("(?:-b|--body|--value|--secret-string)[ =]", "gh secret set ", "keyvault secret set ", "secretsmanager "),
    _option(r"-U ?[\"']?[\w\\/.-]+%", "smbclient ", "rpcclient "),
    Context(_at("htpasswd -"), rf"htpasswd (?=-\w*b|-\w+ -\w*b)(?:-\w+ )+(?:\S*[./]\S* )?[\w.@-]+ {_ARGUMENT}"),
    Context(_at("rabbitmqctl "), rf"rabbitmqctl (?:add_user|change_password) \S+ {_ARGUMENT}"),
    Context(_at("net user "), rf"net user \S+ (?!/){_ARGUMENT}", place=Place.DOUBTFUL),
    Context(_at(" /user:"), rf" \S+ (?!/){_ARGUMENT}", place=Place.DOUBTFUL),
    Context(_at("wpa_passphrase "), rf"wpa_passphrase \S+ {_ARGUMENT}", place=Place.DOUBTFUL),
    Context(_at("mc alias set "), rf"mc alias set \S+ \S+ \S+ {_ARGUMENT}"),
    Context(
        _at(" login ", " auth ", " signin ", " authenticate ", " unseal "),
        rf" \w+ (?:{_SWITCH} )*{_ARGUMENT}(?= -| ?[|&;>]|[`\"']|[ \t]*{LINE_END})",
        Holds.TOKEN,
        Place.DOUBTFUL,
        prefilter=r"(?:-\S+ )*[\\\"']*[^\s\"\\]{14}",
    ),
    Context(
        _at(" login "),
        rf"(?<=\w) login (?:(?:{_SWITCH}|\w[\w.@-]*) )?{_ARGUMENT}(?= -|`|{LINE_END})",
        Holds.RARELY_PASSWORD,
        prefilter=r"(?:[\w.@-]+ )?[^\s]{0,20}?[\d!@#$%^&*]",
    ),
    Context(_at(" http-basic."), rf" \S+ [^\s\0]+ {_ARGUMENT}"),  # Composer and Poetry
    Context(_at(" pypi-token."), rf" \S+ {_ARGUMENT}", Holds.TOKEN),
    Context(  # Bundler keeps a user and a password under the name of the host
        _at("bundle config ", "BUNDLE_"),
        rf"(?:bundle config (?:set |--\w+ )*\S+\.\S+|BUNDLE_\w+__\w+)(?:: |[ =])[\"']?[\w.@%-]+:(?!/)({_WORD}+)",
        place=Place.DOUBTFUL,
    ),
    Context(_at("sonar.login"), r"sonar\.login ?[=:] ?[\"']?(\w{40,})", Holds.TOKEN),
    Context(  # the secret key of an "AK/SK" pair
        _at("SK=", "sk=", "SK: ", "sk: ", "SK = ", "sk = "),
        r"(?<![A-Za-z])\w\w ?[=:] ?[\"']?([A-Za-z\d+/]{30,64}={0,2})(?![\w#:.-])",
        Holds.TOKEN,
        Place.DOUBTFUL,
        prefilter=r"[\\\"']*[\w+/]{30}",
    ),
    Context(_at("ConvertTo-SecureString"), rf"ConvertTo-SecureString (?:-\w+ )*{_ARGUMENT}"),
    Context(
        _at("sudo -S", "-stdin", "--with-token", *_STORES),
        rf"{_ECHO}(?:sudo -S|{_SAME_COMMAND}(?:-stdin|--with-token|{'|'.join(_STORES)}))",
        before=240,
    ),
    Context(_at("chpasswd"), rf"\w:({_WORD}+)[\"']? ?\| ?(?:sudo )?chpasswd", before=80),
    Context(_at("acl setuser ", caseless=True), rf"{_SAME_COMMAND} [\"']?>({_WORD}+)"),
    Context(_at("AUTH "), rf"(?<=> )AUTH (?:\w+ )?{_ARGUMENT}", place=Place.DOUBTFUL),
    # statements and calls
    Context(
        _at("identified ", caseless=True),
        rf"(?i)identified (?:with \S+ )?by {_STRING}",
        prefilter=r"(?i)with |by [\\'\"]",
    ),
    Context(_at("IDENTIFIED BY "), rf"IDENTIFIED BY {_ARGUMENT}", place=Place.DOUBTFUL),
    Context(_at("mysqli_connect(", "new mysqli(", "new PDO("), rf"[\w ]+\((?:[^,()\n\0]{{1,160}}, ?){{2}}{_STRING}"),
    Context(
        _at(*(user + end for user in ("root", "admin") for end in ('", ', "\\", "', "))),
        rf"(?<=, [\"'])\w+[\"'], {_STRING}\)",
        Holds.RARELY_PASSWORD,
        prefilter=r"(?:\\*\", )?\\*[\"'][^\s\"']+[\"']\)",
    ),
    Context(_at("crypt('"), rf"(?<!\w)crypt\({_STRING}, ?gen_salt"),
    Context(_at("PASSWORD '", "with password '", "encrypted password '"), rf"[\w ]+{_STRING}"),
    Context(
        _at(
            "auth=(",
            "auth = (",
            "BasicAuth(",
            "DigestAuth(",
            "basicAuth(",
            "basic_auth(",
            "login(",
            "Credential(",
            "Credentials(",
            "authenticate(",
            ".auth(",
            "getConnection(",
            "WiFi.begin(",
            "AndPassword(",
            "create_user(",
            "create_superuser(",
        ),
        rf"[\w =.]+\((?:[^,()\n\0]{{1,120}}, ?){{1,2}}{_STRING}\)",
        place=Place.DOUBTFUL,
    ),
    Context(
        _at("jwt.sign(", "jwt.encode(", "jwt.verify(", "jwt.decode(", "createHmac("),
        rf"[\w.]+\((?:\{{[^{{}}\0]{{0,160}}\}}|[^,()\n\0]{{1,80}}), ?{_STRING}",
        place=Place.DOUBTFUL,
    ),
    Context(
        _at("bcrypt.hash", "bcrypt.compare", "bcrypt.checkpw", "password_hash(", "btoa("),
        r"""(?:btoa\(["'][\w.@-]+:|(?!btoa)[\w.]+\(b?["'])([^\s"'\0]{1,200})["']""",
        place=Place.DOUBTFUL,
    ),
    _compared_with("passw(?:or)?d|pwd|secret", Holds.PASSWORD),
    _compared_with("token|api_?key", Holds.TOKEN),
    Context(
        _at("assword:"), rf"assword: ?[\"'][\s{{]*(?:\0,\0)?{GUTTER}send (?:-- )?\"({_WORD}+)", prefilter=r' ?\\*["\']'
    ),
    Context(_at("::add-mask::"), rf"::add-mask::({_WORD}+)", place=Place.DOUBTFUL),
    # credential files
    Context(_at('{"username', '{\\"username'), r'\{"username": ?"[\w.-]+", ?"key": ?"(\w+)"\}', Holds.KEY),
    Context(_at(":587 ", ":465 "), rf"(?<=[\]a-z]):\d+ +[\w.@+-]+:({_WORD}+){LINE_END}", place=Place.DOUBTFUL),
    Context(
        _at(":5432:", ":5433:", ":6432:", ":*:"), rf":(?:\d+|\*):[\w*-]+:[\w.*@-]+:({_WORD}{{1,200}})(?![^\r\n\0\"'`])"
    ),
    Context(
        _at('"d"', '"d\\', '"k"', '"k\\'),
        r"\"[dk]\": ?\"([\w-]{22,1400})\"",
        Holds.TOKEN,
        prefilter=r'[\\":\s]{2,20}[\w-]{22}',
    ),
    Context(
        _at("AKIA", "ASIA"),
        r"A[KS]IA[A-Z2-7]{16}(?:[^\w/+]|[A-Za-z]{1,12}\b){1,24}?([A-Za-z\d/+]{40})(?![\w/+=])",
        Holds.TOKEN,
    ),
    Context(
        _at("\tTRUE\t", "\tFALSE\t", "tTRUE\\", "tFALSE\\"),
        rf"\t\w+\t\d+\t[\w.-]*(?:{_SESSION_COOKIE})[\w.-]*\t({_WORD}+)",
        Holds.TOKEN,
    ),
    Context(  # Vault and Consul log in with it. Other products mean a secret's name by the same words.
        _at("secret_id", "secretid", caseless=True),
        rf"(?i)(?:(?<!\w)|(?<=vault_)|(?<=role_))secret_?id[\"'\0]?[ \t:=]+[\"'\0]?({_UUID})",
        Holds.TOKEN,
        Place.DOUBTFUL,
    ),
    Context(_at("key [base64:"), r"key \[base64:([\w+/=]+)\]", Holds.TOKEN),  # Laravel prints it
    Context(_at(": EAP ", ": PSK ", ": XAUTH "), rf": \w+ {_STRING}"),  # ipsec.secrets
    Context(_at("snmp-server community "), rf"\S+ \w+ (?!public|private){_ARGUMENT}(?= R[OW]|{LINE_END})"),
    Context(  # a router's configuration, where 0 stands for plain text and 7 for a cipher that anyone can undo
        _at(*(f"{word} {cipher} " for word in ("secret", "password", "key-string") for cipher in "07")),
        rf"\S+ \d {_ARGUMENT}{LINE_END}",
        place=Place.DOUBTFUL,
    ),
    Context(_at("erlang_cookie", caseless=True), rf"\w+[=:] ?{_ARGUMENT}", Holds.TOKEN),
    Context(_at("Key Content "), rf"Key Content +: ({_WORD}+)"),  # of a wireless network
    Context(_at("requirepass"), rf'\w+"{NEXT_LINE}2\) {_STRING}'),
    # sentences
    Context(
        _at("log in ", "login ", "sign in ", "logged in ", caseless=True),
        rf"(?i)(?:login|(?:log|logged|sign) in)(?: to \S+)? (?:as \S+ (?:with|using)|with \S+ and) {_ARGUMENT}",
        place=Place.DOUBTFUL,
        prefilter="(?:as|to|with) ",
    ),
)


def _in_context(context: Context, text: str, at: int) -> Iterator[Finding | None]:
    match = match_around(context.pattern, text, at, context.before)
    if match and (group := match.lastindex):
        yield judged(text, match.span(group), context.held, context.place)


def _in_cookies(text: str, at: int) -> Iterator[Finding | None]:
    if header := regex(r"(?i)(?:cookies?[\"'\0\]]{0,2}(?: ?[:=,])?| -b) ?[\"'`\0\[]{0,2}").match(text, at):
        at = header.end()
        while pair := regex(r"([\w.-]{1,80})=([^\s;\"'`\0]{0,8192})(?<![,.])(?:; ?)?").match(text, at):
            at = pair.end()
            if regex(_SESSION_COOKIE).search(pair[1]):
                yield judged(text, pair.span(2), Holds.TOKEN, Place.LITERAL, COOKIE)


def _in_stored_pairs(text: str, at: int) -> Iterator[Finding | None]:
    """A command that stores secrets names them freely. Ordinary settings are stored with them, and must stay."""
    command = regex(r"(?:(?! \| | && |; )[^\n\0]|(?<=\\)\n)*").match(text, at)
    pairs = regex(rf"(?:\s|--from-literal=)[\"']?(?!-)([\w.-]+)={_ARGUMENT}")
    for pair in pairs.finditer(text, at, command.end() if command else at):
        if ABOUT.isdisjoint(words(pair[1])[-1:]):
            span = pair.span(pair.lastindex or 0)
            is_password = can_only_be_password(text[span[0] : span[1]])
            yield judged(text, span, Holds.PASSWORD if is_password else Holds.KEY, Place.DOUBTFUL)


def _in_pin(text: str, at: int) -> Iterator[Finding]:
    """A pin of a chip has a name in front, as in LED_PIN, or a number of one or two digits."""
    if pin := regex(r"(?<!\w)PIN(?:[ _-]?(?i:code))?[\"']?(?: is| ?[:=]) ?[\"']?(?!1234|0000)(\d{4,8})\b").match(
        text, at
    ):
        yield found(text, pin.span(1), PASSWORD, Confidence.DOUBTFUL)


def _in_seed_phrase(text: str, at: int) -> Iterator[Finding]:
    phrase = regex(
        r"(?i:[a-z _]{4,16}?)(?: is|[\"'\0]? ?[:=])[:\s\"'`\0]{0,4}((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b"
    ).match(text, at)
    if phrase and len(set(parts := phrase[1].split())) > 9 and {"the", "and", "for", "with"}.isdisjoint(parts):
        yield found(text, phrase.span(1), "seed-phrase")


RULES = (
    *(
        Rule(
            c.triggers, partial(_in_context, c), 100 + c.before, 300, followed_by(c.prefilter) if c.prefilter else None
        )
        for c in CONTEXTS
    ),
    Rule([*_at("cookie", caseless=True), *_at(" -b ")], _in_cookies, after=2000),
    Rule(_at("create secret generic ", "secrets set ", "kv put ", "kv patch "), _in_stored_pairs, after=2000),
    Rule(_at("PIN"), _in_pin, prefilter=followed_by(r"[^\d\n]{1,16}\d{4}")),
    Rule(_at("mnemonic", "seed phrase", "seed_phrase", "recovery phrase", caseless=True), _in_seed_phrase, after=300),
)
