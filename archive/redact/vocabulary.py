"""The words by which names and values are judged."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The last word of a name that holds something a person chose.
PASSWORD_WORDS = _set("""
    contrasena kennwort pass passcode passphrase passwd password passwords passwort psk pw pwd secret senha
    wachtwoord
""")

# The last word of a name that holds something generated.
TOKEN_WORDS = _set("""
    apikey auth authorization bearer credential credentials creds jwt pat pepper salt secrets token tokens
""")

# Words that make a key a secret one.
SECRET_KEYS = _set("""
    access account activation admin aes api app application auth authentication bot cipher client consumer cookie
    crypto decrypt decryption deploy dev developer enc encrypt encryption fernet functions hmac ingest integration
    jwt licence license master preshared priv private rest role root routing sas secret security server service
    session shared sign signing storage stream subscription unseal wallet webhook write
""")

# Words that make a key public, or no credential at all.
HARMLESS_KEYS = _set("""
    anon bucket by cache commit composite content correlation cursor dedup dedupe file first foreign gpg has host
    idempotence idempotency index is issue item kms last lease lock lookup map marker max min next object page
    partition pgp prev project pub public publishable query range request row shard site socket sort start trace
    translation unique
""")

# The same for a token.
HARMLESS_TOKENS = _set("""
    antiforgery authenticity bos cancel cancellation change client concurrency continuation continue creation csrf
    cursor delta design eos idempotence idempotency lease lock marker next page pagination paging prev previous
    public request resume sequence skip starting sync update xsrf
""")

# Words after which a name is about a secret and does not hold it.
ABOUT = _set("""
    address age alg algo algorithm alias arn at attr audience bits budget bytes cache changed char chars checksum
    class cmd code column command config confirmed cost count created date description digest dir directory domain
    duration email enabled encoding endpoint env error expiration expires expiry field file filename fingerprint
    form format func handler hash header help helper hint host id identifier ids index input issuer kind label last
    len length lifetime limit link list location manager max message method min mode model name names namespace
    owner page param path pattern placeholder policy port prefix prompt provider pub public ref reference regex
    region required reset ring rotation rounds rule rules schema scheme scope scopes selector sha size source state
    status stdin store strategy strength style suffix template thumbprint time timeout timestamp title ttl type
    updated uri url usage used user username uuid valid validator var variable version
""")

# Words at the end of a name that do not change what it holds.
NEUTRAL = _set("""
    admin b backup base ci confirm confirmation current data default dev development encoded hex live local new old
    plain plaintext primary prod production qa raw sandbox secondary stage staging str string test text uat v val
    value
""")

# Words that people write where a secret is to go.
STAND_INS = _set("""
    changeit changeme changethis dummy example fake fixme foobar goes here insert masked mock omitted paste
    placeholder redacted removed replace replaceme sample tbd todo xxx your yourpassword
""")

# Words of prose, code and configuration. A value made of words that holds one of these was not chosen
# as a secret; it names one, or describes it.
ORDINARY = _set("""
    a access account admin again all always an and any api app are args argument as ask async at auth authentication
    auto available await bad bar base based basic bcrypt be bearer before below bool boolean brute buffer but by
    bytes can change changed char characters chars check client command config configuration confirm connection cred
    credential credentials creds current data database date db default demo dev development disabled do email empty
    enabled encoded encrypted encryption enter env environment error existing expired external factor fail failed
    false field file foo for forgot form from function generated get given guest has hash hashed header hidden id if
    in include incorrect inherit input int integer invalid ipsum is it key keychain keyring keys length less local
    localhost login long manager mariadb me minio minioadmin missing mongo my mysql name need needed never new nil
    no non none not nothing null number object of off ok old omit on one only option optional options or origin
    other out param parameter params pass passed passphrase passwd password passwords plain plaintext please policy
    postgres postgresql private production prompt protected provided pw pwd rabbitmq random read redis ref request
    require required reset response root same secret secrets secure see self server service session set settings
    short should some something specified stdin store stored str string strong test testing text that the this time
    tls to token tokens too true type undefined unknown unset unused up use used user username valid value var
    varchar variable vault void weak when will with write wrong yes you
""")

# Words that are too short, or have too few vowels, to be told by their letters.
SHORT_WORDS = _set("""
    aws btn by cfg ci cmd ctx db dst ed gcp html http https id in is jwt md me msg my no of on or pkg pwd rpc rsa
    sdk src ssh ssl str tcp tls tmp to txt url xml
""")
