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
    anon asset batch bucket build by cache column commit composite content correlation cursor dedup dedupe dict entity
    entry etag field file first foreign form gpg group has host hot idem idempotence idempotency image index is issue
    item job kms last lease locale lock lookup map marker max meta min next object order page parent partition pgp pk
    prefs prev project pub public publishable query range record ref request resource row setting shard site socket
    sort start state tag task theme trace translation unique workflow
""")

# The same for a token.
HARMLESS_TOKENS = _set("""
    antiforgery authenticity bos cancel cancellation change client concurrency continuation continue creation csrf
    cursor delta design eos idempotence idempotency lease lock marker next page pagination paging prev previous
    public request resume sequence skip starting sync update xsrf
""")

# The same for a pass.
HARMLESS_PASSES = _set("""
    all backward band boarding build by compile compiler first forward high last lint low multi one optimization render
    second shadow single tests third two
""")

# Words after which a name is about a secret and does not hold it.
ABOUT = _set("""
    address age alg algo algorithm alias arn at attr audience backend bits budget bytes cache caption category changed
    char chars checksum class cmd code column command complexity config confirmed cost count counter created date
    description digest dir directory domain duration email enabled encoding endpoint entropy env error event example
    expiration expire expires expiry field file filename fingerprint form format func handler hash hasher header help
    helper hint host icon id identifier ids index input interval issuer job kind label last len length level lib
    library lifetime limit link list location manager mask max message method min mode model module mount name names
    namespace owner page param parser path pattern placeholder policy port prefix prompt property provider pub public
    query ref reference regex region required requirements reset resource revision ring rotation rounds route rule
    rules schema scheme scope scopes screen section selector sha size slot source state status stdin store strategy
    strength style suffix tag template thumbprint ticket time timeout timestamp title ttl type updated uri url usage
    used user username uuid valid validation validator var variable version view window
""")

# Words at the end of a name that do not change what it holds.
NEUTRAL = _set("""
    admin b backup base ci confirm confirmation current data default dev development encoded hex live local new old
    plain plaintext primary prod production qa raw sandbox secondary stage staging str string test text uat v val
    value
""")

# Words that people write where a secret is to go.
STAND_INS = _set("""
    changeit changeme changethis dummy example fake fixme foobar goes here insert masked mock mypass omitted paste
    placeholder redacted removed replace replaceme sample tbd todo xxx your yourkey yourpass yourpassword yoursecret
    yourtoken
""")

# Words of prose, code and configuration. A value made of words that holds one of these was not chosen
# as a secret; it names one, or describes it.
ORDINARY = _set("""
    a access account actual admin after again all always an and any api app are args argument as ask async at auth
    authentication auto available await aws azure bad bar base based basic bcrypt be bearer before below bit blank
    bool boolean brute buffer but by byte bytes can change changed char characters chars check choose chosen client
    command config configuration confirm connection console copy cred credential credentials creds current dashboard
    data database date db default define demo deploy dev development disabled do docs edit elsewhere email empty
    enabled encoded encrypted encryption enter env environment error existing expired external factor fail failed
    false fetched field file fill foo for forgot form from function gcp generate generated get given goes good guest
    has hash hashed header here hex hidden how id if in include incorrect inherit injected input int integer invalid
    ipsum is it its key keychain keyring keys later least left length less loaded local localhost locally login long
    management manager manually mariadb me minio minioadmin missing mongo must my mysql name need needed never new nil
    no non none not nothing null number object of off ok old omit on one only openssl option optional options or
    origin other our out override own param parameter params pass passed passphrase passwd password passwords per pick
    plain plaintext please policy postgres postgresql private production prompt protected provided pulled put pw pwd
    rabbitmq rand random read real really redis ref request require required reset response root runtime same secret
    secrets secure see self server service session set settings setup short should some something specified sso stdin
    store stored str string strong supply take test testing text that the their this time tls to token tokens too true
    type undefined unique unknown unset unused up update use used user username valid value var varchar variable vault
    very via void weak what when where will with without write wrong yes you
""")

# Words that are too short, or have too few vowels, to be told by their letters.
SHORT_WORDS = _set("""
    aws btn by cfg ci cmd ctx db dst ed gcp html http https id in is jwt md me msg my no of on or pkg pwd rpc rsa
    sdk src ssh ssl str tcp tls tmp to txt url xml
""")
