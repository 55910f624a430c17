"""The words by which names and values are judged."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The last word of a name that holds something a person chose, apart from "password" and its abbreviations.
PASSWORD_WORDS = _set("""
    clave contrasena haslo kennwort mdp motdepasse parol pass passcode passphrase passwords passwort psk pw pwd pword
    secret senha userpwd wachtwoord
""")

# The last word of a name that holds something generated.
TOKEN_WORDS = _set("""
    apikey auth authentication authorization bearer cred credential credentials creds jwt pat pepper salt secrets
    token tokens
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
    aggregate anon answer asset batch blob bucket build by cache cert certificate chunk column commit composite config
    content context conversation correlation cursor dedup dedupe device dict diff doc document entity entry etag event
    field file fingerprint first foreign form gpg graph group has hash host hot i id idem idempotence idempotency
    identity image index input instance intl is issue item job join kms label last layout lease link list locale lock
    log lookup map marker max memo message meta metric min model module msg name natural next node object order output
    package page parent partition path peer pgp pk policy prefs prev project pub public publishable query range react
    record recv ref registry request resource route row run schema search sequence setting shard site snapshot socket
    sort source space start state step table tag target task template theme thread trace translation type ui unique
    value verification verify verifying version view widget workflow
""")

# The same for a token.
HARMLESS_TOKENS = _set("""
    antiforgery authenticity bos cancel cancellation change client concurrency continuation continue creation csrf
    cursor delta design eos idempotence idempotency lease lock marker next page pagination paging prev previous
    public request resume sequence skip starting sync update xsrf
""")

# The same for a pass.
HARMLESS_PASSES = _set("""
    all backward band boarding build by compile compiler fast first forward high last lint low multi must not one
    optimization render second shadow should single tests third two will would
""")

# Words that make a code a secret one.
SECRET_CODES = _set("access activation auth authorization backup licence license recovery security unlock")

# Words that make a seed a secret one.
SECRET_SEEDS = _set("mfa otp totp wallet")

# Words in the names of messages, routes and switches, as in forgotPassword or INVALID_PASSWORD.
ACTIONS = _set("""
    allow alert can change changing choose confirm copy create edit empty enable enter err error errors expire expired
    failed forgot forgotten form generate has hide incorrect invalid is label labels lost menu message messages mismatch
    missing need no nav placeholder please recover repeat require required reset retype route send should show title
    toggle update use validate validation verify weak wrong your
""")

# Words after which a name is about a secret and does not hold it.
ABOUT = _set("""
    address age alg algo algorithm alias arn at attr audience backend bits btn budget button bytes cache caption
    category changed char chars checksum class cmd code column command complexity config confirmed cost count counter
    created date days desc description digest dir directory domain duration email enabled encoding endpoint entropy
    env error event example expiration expire expires expiry field file filename fingerprint form format func handler
    hash hasher header heading help helper hint host hours icon id identifier ids index input interval issuer
    iterations job kid kind label last len length level lib library lifetime limit link list location manager mask max
    message method min minutes mode model module mount msg name names namespace notice number owner page parallelism
    param parser path pattern placeholder policy port prefix prompt property provider pub public query ref reference
    regex region required requirements reset resource revision ring rotation rounds route rule rules schema scheme
    scope scopes screen seconds section selector sha size slot source state status stdin store strategy strength style
    suffix tag template tenant thumbprint ticket time timeout timestamp title tooltip ttl type updated uri url usage
    used user username uuid valid validation validator var variable version view warning window within
""")

# Words at the end of a name that do not change what it holds.
NEUTRAL = _set("""
    admin b backup base ci confirm confirmation current data default dev development encoded hex live local new old
    plain plaintext primary prod production qa raw sandbox secondary stage staging str string test text uat v val
    value
""")

# Words that people write where a secret is to go.
STAND_INS = _set("""
    changeit changeme changethis dummy example fake fixme foobar goes here insert masked mock mypass notreal omitted
    paste placeholder redacted removed replace replaceme sample tbd todo xxx your yourkey yourpass yourpassword
    yoursecret yourtoken
""")

# Words of prose, code and configuration. A value made of words that holds one of these was not chosen
# as a secret; it names one, or describes it.
ORDINARY = _set("""
    a about access account actual admin after again all always an and any api app are args argument as ask async at
    auth authentication auto available await aws azure bad bar base based basic bcrypt be bearer before below bit
    blank bool boolean brute buffer but by byte bytes can change changed char characters chars check choose chosen
    client command config configuration confirm connection console copy cred credential credentials creds current
    dashboard data database date db default define demo deploy dev development disabled do docs edit elsewhere email
    empty enabled encoded encrypted encryption enter env environment error existing expired external factor fail
    failed false fetched field file fill foo for forgot form from function gcp generate generated get given goes good
    guest has hash hashed header here hex hidden how id if in include incorrect inherit injected input int integer
    into invalid ipsum is it its just keep key keychain keyring keys later least left length less like loaded local
    localhost locally login long management manager manually mariadb me minio minioadmin missing mongo more most must
    my mysql name need needed never new nil no non none not nothing null number object of off ok old omit on one only
    openssl option optional options or origin other our out override own param parameter params pass passed passphrase
    passwd password passwords per pick plain plaintext platform please policy postgres postgresql private production
    prompt protected provided pulled put pw pwd rabbitmq rand random read real really redis ref request require
    required reset response root runtime same secret secrets secure see self server service session set settings setup
    short should some something specified sso stdin store stored str string strong supply take team test testing text
    than that the their then there these they this time tls to token tokens too true type undefined unique unknown
    unset unused up update use used user username valid value var varchar variable vault very via void was we weak
    were what when where which while will with without would write wrong yes you
""")

# Standards and types whose names end in a number.
STANDARDS = _set("""
    aes argon arm b base bcrypt bip blake chacha curve cve ec ed erc es fido float gpt hs http i int ipv iso k md
    oauth oidc p pbkdf pkcs python rfc rs rsa s saml secp sha socks ssl tls u uint utf v win wpa x
""")

# What forms call a password in other languages, for those written in the Latin script. The sentence rules have more.
LABELS = _set("""
    adgangskode contrasenya contrasinal cyfrinair fjalekalim geslo heslo iphasiwedi jelsz kodeord laluan lozinka
    lykilor nenosiri nywila parol pasahitz pasfhocal passord passwuert pasvort salas sandi senord slapta wagwoord
    zaporka
""")

# Words that are too short, or have too few vowels, to be told by their letters.
SHORT_WORDS = _set("""
    aws btn by cfg ci cmd ctx db dst ed ftp gcp html http https id in is jwk jwt kms ldap md me mfa msg my no of on or
    otp pkg pwd rpc rsa sdk smtp sql src ssh ssl str tcp tls tmp to txt url xml
""")
