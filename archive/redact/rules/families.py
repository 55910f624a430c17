"""Every family of keys and tokens that is known by its shape. To add one, add a row.

An example is a template that the tests fill in. <a40> is 40 letters and digits. In the same way, h is hex,
H upper-case hex, d digits, l lower case and digits, U upper case and digits, k base32, u URL-safe base64
and b base64, and <uuid> is a uuid. The example gives what follows the anchor. In a row with a head, it gives the
whole token, with `|` for the anchor.

Each row names the sources that confirm it, with one letter for each. Some vendors publish only the prefix.

    V  the vendor's documentation or code; where it is the main source, a comment names the place
    G  gitleaks or betterleaks     K  Kingfisher     T  TruffleHog           N  Nosey Parker or Titus
    C  CredSweeper                 S  secretlint     O  OSV-SCALIBR (Veles)  D  the documentation of other clients
"""

from typing import NamedTuple


class Family(NamedTuple):
    kind: str
    anchors: str  # literals, separated by spaces
    body: str  # the pattern that follows an anchor; if it has a group, only the group is secret
    example: str
    sources: str
    head: str = ""  # the pattern before an anchor that is not a prefix


# Vendors make their tokens longer without notice, so these patterns give only the minimum length.
def _alnum(least: int) -> str:
    """Letters and digits. Vendors also switch to URL-safe base64, so a long body in mixed case may have - and _."""
    mixed_case = r"(?=[a-z\d_-]*+[A-Z])(?=[A-Z\d_-]*+[a-z])"
    return rf"(?:{mixed_case}{_url_safe(max(least, 30))}|[A-Za-z\d]{{{least},}})"


def _url_safe(least: int) -> str:
    return rf"[\w-]{{{least},}}"


def _base64(least: int) -> str:
    return rf"[\w+/-]{{{least},}}={{0,2}}"


def _dotted(least: int) -> str:
    return rf"[\w.=+/-]{{{least},}}(?<!\.)"


def _hex(least: int) -> str:
    return rf"[0-9a-fA-F]{{{least},}}(?![A-Za-z])"


_ALONE = r"(?<!\w)(?<!\w[./-])"  # a head for anchors that also end other words, as in cache-key-…
_B64 = r"[A-Za-z\d+/]"
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_WORD = "[a-z]{2,12}_"  # the type of a token; vendors add new ones, so any word is accepted
_ANTHROPIC = r"(?=[\w.-]{24})[\w-]{8,}(?:\.[\w-]{8,})*"  # some have a JWT after the prefix
_SHARED = _alnum(20) + r"[\w-]*"
_GITLAB = r"[\w-]{20,}(?:(?:\.[a-z\d]{2})?\.[a-z\d]{9}\b)?"

# fmt: off
FAMILIES = tuple(Family(*entry) for entry in (
    # Claude
    ("anthropic-api-key", "sk-ant-api", _ANTHROPIC, "03-<u93>AA", "GKTNCS"),
    ("anthropic-admin-key", "sk-ant-admin", _ANTHROPIC, "01-<u93>AA", "GKT"),
    ("anthropic-oauth-token", "sk-ant-oat sk-ant-ort", _ANTHROPIC, "01-<u93>AA", "VK"),  # Claude Code
    ("anthropic-session-key", "sk-ant-sid", _ANTHROPIC, "01-<u93>AA", "V"),  # Claude Code
    ("anthropic-key", "sk-ant-", "(?!api|admin|o[ar]t|sid)" + _ANTHROPIC, "ccsr-<u93>", "VCO"),
    # Other models and their tooling
    ("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None-", _url_safe(24), "<u156>", "GKTNS"),
    ("openai-legacy-key", "T3BlbkFJ", _alnum(20), "sk-<a20>|<a20>", "GTCSO", r"sk-[A-Za-z\d]{20}"),
    ("openrouter-key", "sk-or-v", r"\d+-" + _alnum(20), "1-<h64>", "GKTO"),
    ("minimax-key", "sk-api- sk-cp-", _url_safe(60), "<u119>", "VG"),  # MiniMax-AI/cli
    ("langfuse-key", "sk-lf-", _UUID, "<uuid>", "GKT"),
    ("groq-key", "gsk_", _alnum(40), "<a52>", "GKTNCS"),
    ("xai-key", "xai-", _alnum(40), "<a80>", "GKTCO"),
    ("perplexity-key", "pplx-", _alnum(40), "<a48>", "GKCO"),
    ("cerebras-key", "csk-", _alnum(40), "<l48>", "GK"),
    ("fireworks-key", "fw_", _alnum(22), "<a24>", "KN"),
    ("together-key", "tgp_v1_", _url_safe(32), "<u43>", "GKC"),
    ("nvidia-key", "nvapi-", _url_safe(40), "<u64>", "GKT"),
    ("replicate-token", "r8_", _alnum(32), "<a37>", "GKT"),
    ("huggingface-token", "hf_ api_org_", _alnum(30), "<a34>", "GKTNCSO"),
    ("anyscale-key", "esecret_", _alnum(20), "<l26>", "N"),
    ("runpod-key", "rpa_", _alnum(40), "<a46>", "GK"),
    ("bedrock-key", "ABSK bedrock-api-key-", _base64(50), "<b128>", "GKC"),
    ("langsmith-key", "lsv2_", _WORD + _url_safe(32), "pt_<h32>_<h10>", "GKT"),
    ("llamacloud-key", "llx-", _alnum(40), "<a48>", "GKC"),
    ("pinecone-key", "pcsk_", _url_safe(40), "<a6>_<a63>", "GKT"),
    ("voyage-key", "pa-", r"[\w-]{43}(?![\w-])", "<a43>", "GK"),
    ("jina-key", "jina_", _url_safe(50), "<h32><a28>", "KN"),
    ("tavily-key", "tvly-", _url_safe(28), "dev-<a32>", "KNC"),
    ("firecrawl-key", "fc-", r"[0-9a-f]{32}\b", "|<h32>", "KN", _ALONE),
    ("e2b-key", "e2b_", _hex(32), "<h40>", "VK"),  # e2b-dev/E2B
    ("wandb-key", "wandb_v1_", _url_safe(40), "<a27>_<a49>", "GK"),
    ("apify-token", "apify_api_", _alnum(30), "<a36>", "GKT"),
    ("browserbase-key", "bb_live_ bb_test_", _url_safe(20), "<a27>", "VK"),  # browserbase/stagehand
    ("kaggle-token", "KGAT_", _hex(32), "<h32>", "V"),  # Kaggle/kaggle-cli
    ("context7-key", "ctx7sk-", _UUID, "<uuid>", "V"),  # upstash/context7
    ("brave-search-key", "BSA", r"[\w-]{24,40}(?![\w+/=-])", "|<u28>", "GK", _ALONE),
    ("cartesia-key", "sk_car_", r"\w{20,}", "<a20>", "GK"),
    ("devin-key", "apk_user_ apk_", _base64(80), "<b120>", "GK"),
    ("voiceflow-key", "VF.DM. VF.WS.", r"[0-9a-f]{24}\.[A-Za-z\d]{16}", "<h24>.<a16>", "KT"),
    ("salad-key", "salad_cloud_", _WORD + _alnum(30), "user_<a49>", "KT"),
    # Clouds and hosting
    ("aws-key-id", "AKIA ASIA ABIA ACCA", r"[A-Z\d]{16}(?![A-Za-z\d])", "<k16>", "GKTNCSO"),
    ("aws-session-token", "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz", _base64(100), "<b400>", "VT"),  # botocore
    ("aws-appsync-key", "da2-", r"[a-z\d]{26}\b", "<l26>", "TNC"),
    ("amazon-mws-token", "amzn.mws.", _UUID, "<uuid>", "KNC"),
    ("amazon-login-token", "Atza| Atzr|", _url_safe(60), "<u300>", "V"),  # amzn/selling-partner-api-models
    ("google-api-key", "AIza", _url_safe(35), "Sy<u33>", "GKTNCO"),
    ("google-cloud-key", "AQ.Ab8", _url_safe(40), "<u47>", "GKO"),
    ("google-oauth-secret", "GOCSPX-", _url_safe(24), "<u28>", "KNCO"),
    ("google-access-token", "ya29.", _dotted(22), "a0<u160>", "KTNCO"),
    ("google-refresh-token", "1//0", _url_safe(40), "<u98>", "KNC"),
    ("firebase-server-key", ":APA91b", _url_safe(100), "AAAA<u7>|<u134>", "KN", r"[\w-]{22}|AAAA[\w-]{7}"),
    ("azure-client-secret", "Q~", r"[\w~.-]{31,34}", "<a3>8|<a34>", "VGKTC", r"(?<![\w~.])[\w~.-]{3}\d"),
    ("azure-storage-key", "+ASt +ABa ACDb +AMC APIM", rf"{_B64}{{6}}==", "<b76>|<a6>==",
        "V", rf"{_B64}{{76}}"),  # microsoft/security-utilities
    ("azure-service-key", "JQQJ99 JQQJ9D JQQJ9H", _alnum(26), "<a52>|<a26>", "VC", r"[A-Za-z\d]{52}"),
    ("azure-registry-key", "+ACR", rf"{_B64}{{6}}(?!{_B64})", "<b42>|<a6>", "VKT", rf"(?<![A-Za-z\d]){_B64}{{42}}"),
    ("azure-search-key", "AzSe", r"[A-Za-z\d]{6}\b", "<a42>|<a6>",
        "V", r"\b[A-Za-z\d]{42}"),  # microsoft/security-utilities
    ("azure-redis-key", "AzCa", rf"{_B64}{{6}}=", "<b33>|<a6>=", "V", rf"{_B64}{{33}}"),  # microsoft/security-utilities
    ("azure-function-key", "AzFu", r"[\w-]{6}==", "<u44>|<a6>==", "V", r"[\w-]{44}"),  # microsoft/security-utilities
    ("azure-bus-key", "+ASb +AEh +ARm AZEG AIoT", rf"{_B64}{{6}}=", "<b33>|<a6>=",
        "V", rf"{_B64}{{33}}"),  # microsoft/security-utilities
    ("alibaba-key-id", "LTAI", r"[A-Za-z\d]{12,26}\b", "<a20>", "GKTC"),
    ("tencent-secret-id", "AKID", r"[A-Za-z\d]{32}\b", "<a32>", "V"),  # TencentCloud/tencentcloud-cli
    ("scaleway-key", "SCW", r"[A-Z\d]{17}\b", "<U17>", "V"),  # scaleway/scaleway-sdk-go
    ("yandex-key", "AQVN", _url_safe(35), "<u38>", "G"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", _alnum(40), "<h64>", "GKTNCO"),
    ("cloudflare-token", "cfut_ cfat_ cfk_", _alnum(40), "<a40><h8>", "GKTCS"),
    ("cloudflare-origin-key", "v1.0-", r"[0-9a-f]{24}-[0-9a-f]{100,}", "<h24>-<h146>", "GKT"),
    ("heroku-key", "HRKU-", _url_safe(32), "AA<u58>", "GKTCO"),
    ("vercel-token", "vcp_ vci_ vca_ vcr_ vck_", _alnum(24), "<a56>", "GKCS"),
    ("vercel-blob-token", "vercel_blob_rw_", _url_safe(32), "<a16>_<a30>", "V"),  # vercel/storage
    ("netlify-token", "nfp_ nfc_ nfo_ nfu_ nfb_", _alnum(30), "<a36>", "VKTC"),
    ("fly-token", "fo1_ fm1a_ fm1r_ fm2_", _base64(40), "<b120>", "VGKT"),
    ("render-key", "rnd_", _alnum(24), "<a28>", "GK"),
    ("scalingo-token", "tk-us-", _url_safe(48), "<u48>", "GK"),
    ("deno-token", "ddp_ ddo_", _alnum(32), "<a36>", "GKTO"),
    ("tailscale-key", "tskey-", _url_safe(24), "auth-<a12>CNTRL-<a32>", "GKTS"),
    ("openshift-token", "sha256~", _url_safe(43), "<u43>", "GK"),
    ("akamai-token", "akab-", r"[a-z\d]{16}-[a-z\d]{16}(?!\.?\w)", "<l16>-<l16>", "KC"),
    ("upcloud-token", "ucat_", _alnum(24), "<U26>", "GK"),
    ("val-town-token", "vtwn_", _url_safe(20), "<a28>", "GK"),
    # Infrastructure and secret stores
    ("vault-token", "hvs. hvb. hvr.", _url_safe(24), "CAESI<u90>", "GKTNCSO"),
    ("vault-token", "s.", r"(?=[A-Za-z]*\d)[A-Za-z\d]{24}(?:\.[A-Za-z\d]{5})?(?![\w(/-]|\.\w)", "|<a11>7<a12>",
        "GKTNO", _ALONE + r"(?<![.$)\]])"),
    ("terraform-token", ".atlasv1.", r"[\w=-]{50,}", "<a14>|<a67>", "GKTC", r"[A-Za-z\d]{14}"),
    ("pulumi-token", "pul-", _alnum(40), "<h40>", "GKT"),
    ("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit.", _dotted(40), "<a43>", "GKTNC"),
    ("1password-token", "ops_eyJ", _base64(100), "<a300>", "GCSO"),
    ("1password-secret-key", "A3-", r"[A-Z\d]{6}(?:-[A-Z\d]{5,11}){4,5}", "<U6>-<U6>-<U5>-<U5>-<U5>-<U5>", "GO"),
    ("1password-recovery-code", "1PRK-", r"[A-Z\d]{4}(?:-[A-Z\d]{4}){12}",
        "<U4>-<U4>-<U4>-<U4>-<U4>-<U4>-<U4>-<U4>-<U4>-<U4>-<U4>-<U4>-<U4>", "KO"),
    ("age-identity", "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", _alnum(50), "<U58>", "GKNC"),
    ("dotenv-vault-key", "dotenv://:key_", _hex(64), "<h64>", "V"),  # python-dotenv-vault
    ("infracost-key", "ico-", _alnum(32), "<a32>", "GK"),
    ("prefect-key", "pnu_", _alnum(32), "<a36>", "GKT"),
    ("defined-networking-key", "dnkey-", _url_safe(60), "<U26>-<U52>", "GKC"),
    # Code hosts, CI and analysis
    ("github-token", "ghp_", _alnum(30), "<a36>", "GKTNSO"),
    ("github-app-token", "gho_ ghu_ ghs_ ghr_", r"\d+_eyJ[\w-]+(?:\.[\w-]+){2}|" + _alnum(30), "<a36>", "GKTNCSO"),
    ("github-fine-grained-token", "github_pat_", _url_safe(40), "11<a20>_<a59>", "GKTNCSO"),
    ("gitlab-token", "glpat-", _GITLAB, "<u20>", "GKTNSO"),
    ("gitlab-deploy-token", "gldt-", _GITLAB, "<u20>", "GKC"),
    ("gitlab-runner-token", "glrt- glrtr- GR1348941", _GITLAB, "<u20>", "GKNC"),
    ("gitlab-ci-token", "glcbt- glptt-", _GITLAB, "<h40>", "GKNC"),
    ("gitlab-oauth-secret", "gloas-", _GITLAB, "<h64>", "GKTC"),
    ("gitlab-service-token", "glagent- glft- glimt- glsoat- glffct- glwt-", _GITLAB, "<u50>", "GKC"),
    ("bitbucket-token", "ATBB BBDC-", _base64(28), "<a32>", "GKTNC"),
    ("atlassian-token", "ATATT ATCTT", r"[\w+/=-]{60,}", "3xFfGF0<u170>=<H8>", "GKTNC"),
    ("circleci-token", "CCIPAT_ CCIPRJ_", _url_safe(40), "<a22>_<h40>", "GKTO"),
    ("buildkite-token", "bkua_ bkaa_ bkar_ bkct_ bkpt_", _dotted(32), "<h40>", "GKT"),
    ("harness-token", "pat. sat.", r"[\w-]{22}\.[A-Za-z\d]{24}\.[A-Za-z\d]{20}", "<a22>.<h24>.<a20>", "GKT"),
    ("octopus-key", "API-", r"[A-Z\d]{26,34}\b", "<U30>", "GKT"),
    ("sourcegraph-token", "sgp_ slk_", _url_safe(40), "<h16>_<h40>", "GKTN"),
    ("sonar-token", "squ_ sqp_ sqa_", _alnum(40), "<h40>", "GKC"),
    ("snyk-token", "snyk_uat. snyk_sat.", _dotted(40), "<h8>.<u80>", "V"),  # snyk/go-application-framework
    ("chromatic-token", "chpt_", _alnum(15), "<h15>", "V"),  # chromaui/chromatic-docs
    ("endor-key", "endr+", _url_safe(16), "<a16>", "GKT"),
    ("aikido-token", "AIK_CI_ AIK_SECRET_", _alnum(20), "<a64>", "GK"),
    ("dependency-track-key", "odt_", _alnum(32), "<a32>", "KN"),
    ("stackhawk-key", "hawk.", r"[\w-]{20}\.[\w-]{20}", "<u20>.<u20>", "KN"),
    ("mergify-key", "mergify_application_key_", _url_safe(40), "<a40>", "GK"),
    # Package registries
    ("npm-token", "npm_", _alnum(32), "<a36>", "GKTNCSO"),
    ("pypi-token", "pypi-Ag", _url_safe(50), "EIcHlwaS5vcmc<u120>", "GKTN"),
    ("rubygems-key", "rubygems_", _alnum(40), "<h48>", "GKTNCO"),
    ("crates-token", "cio", r"[A-Za-z\d]{32}(?![\w+/=-])", "<a32>", "GKNO"),
    ("nuget-key", "oy2", r"[a-z\d]{43}\b", "<l43>", "VKNC"),
    ("docker-token", "dckr_", _WORD + _url_safe(24), "pat_<u27>", "GKTNCSO"),
    ("docker-swarm-token", "SWMTKN-1- SWMKEY-1-", _base64(40), "<l50>-<l25>", "GKC"),
    ("artifactory-key", "AKCp", _alnum(60), "<a69>", "GKTC"),
    ("artifactory-token", "cmVmdGtu", _alnum(50), "<a56>", "GKTC"),
    ("clojars-token", "CLOJARS_", _alnum(50), "<h60>", "GKC"),
    ("jsr-token", "jsrp_ jsrw_ jsrd_", _alnum(30), "<a35>", "V"),  # jsr-io/jsr
    ("packagist-token", "packagist_", "(?!ack_)" + _WORD + _hex(60), "ort_<h68>", "KO"),
    # Payments and commerce
    ("stripe-key", "sk_live_ rk_live_ sk_prod_ rk_prod_ sk_org_", _url_safe(20), "51<a97>", "VGKTNCSO"),
    ("stripe-test-key", "sk_test_ rk_test_", f"{_UUID}|{_alnum(20)}", "51<a97>", "GKTNCS"),
    ("webhook-secret", "whsec_", _base64(24), "<a32>", "KCO"),
    ("square-token", "sq0atp- sq0csp-", _url_safe(22), "<u43>", "GKTNO"),
    ("square-access-token", "EAAA", r"[\w+=-]{60}(?![\w+/=-])", "<a60>", "GKTCO"),
    ("braintree-token", "access_token$", r"[a-z]+\$[a-z\d]{16}\$[a-z\d]{32}", "production$<l16>$<h32>",
        "VC"),  # braintree/braintree_python
    ("plaid-token", "access-production- access-development- access-sandbox-", _UUID, "<uuid>", "GKT"),
    ("paddle-key", "pdl_", _WORD + "apikey_" + _url_safe(40), "live_apikey_<l26>_<a22>_<a3>", "GK"),
    ("polar-token", "polar_", _WORD + _alnum(32), "oat_<a43>", "GK"),
    ("flutterwave-key", "FLWSECK- FLWSECK_TEST-", _url_safe(12), "<h32>-X", "GKT"),
    ("mercadopago-token", "APP_USR-", r"\d{10,}-\d{6}-[0-9a-f]{32}-\d+", "<d16>-<d6>-<h32>-<d9>",
        "VK"),  # mercadopago/sdk-nodejs
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", _alnum(32), "<h32>", "GKTNCS"),
    ("woocommerce-secret", "cs_", r"[0-9a-f]{40}\b", "<h40>", "GK"),
    ("shippo-token", "shippo_", _WORD + _hex(40), "live_<h40>", "GKT"),
    ("easypost-key", "EZAK EZTK", _alnum(54), "<a54>", "GK"),
    ("duffel-token", "duffel_", _WORD + r"[\w=-]{40,}", "live_<u43>", "GKT"),
    ("asaas-token", "$aact_", _WORD + _base64(20), "prod_<a100>", "GK"),
    ("mercury-token", "mercury_production_ mercury_sandbox_", _url_safe(40), "wma_<a45>_yrucrem", "GK"),
    ("ramp-secret", "ramp_sec_", _alnum(40), "<a48>", "GKT"),
    ("xendit-key", "xnd_", _WORD + _alnum(40), "production_<a64>", "GK"),
    ("onfido-token", "api_live", r"(?:_[a-z]{2})?\." + _dotted(20), ".<u11>.<u32>", "GK"),
    ("persona-key", "persona_production_ persona_sandbox_", f"{_UUID}|{_alnum(20)}", "<uuid>", "GK"),
    # Chat, mail and social
    ("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xwfp-", _url_safe(24), "<d13>-<d13>-<a24>", "VGKTNCSO"),
    ("slack-app-token", "xapp-", _url_safe(32), "1-A<U10>-<d13>-<h64>", "GKNCSO"),
    ("slack-config-token", "xoxe- xoxe.xoxp- xoxe.xoxb-", _url_safe(40), "1-<a146>", "GKCO"),
    ("slack-cookie", "xoxd-", r"[\w%+/=-]{40,}", "<a120>", "GKC"),
    ("slack-webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/((?:\w+/){2,3}[A-Za-z\d]{16,}|[\w+/]{43,})",
        "services/T<U10>/B<U10>/<a24>", "GKTNCS"),
    ("discord-webhook", "discord.com/api/ discordapp.com/api/", r"(?:v\d+/)?webhooks/(\d+/[\w-]{40,})",
        "webhooks/<d19>/<u68>", "KTC"),
    ("discord-bot-token", ".G .X .Y", r"[\w-]{5}\.[\w-]{27,}", "MT<a24>|<u5>.<u38>", "KTC", r"\b[MNO][\w-]{23,27}"),
    ("teams-webhook", ".webhook.office.com/ outlook.office.com/", r"webhook(?:b2)?/([\w@/-]{80,})",
        "webhookb2/<uuid>/IncomingWebhook/<h32>/<uuid>", "GKTN"),
    ("zapier-webhook", "hooks.zapier.com/", r"hooks/catch/(\d+/\w{6,})", "hooks/catch/<d7>/2<l6>", "KTN"),
    ("lark-webhook", "/bot/v2/hook/", r"([0-9a-f-]{36})", "<uuid>", "D"),  # Shoutrrr, openlark
    ("telegram-bot-token", ":AA", r"[\w-]{32,34}(?![\w-])", "<d10>|<u33>", "KTN", r"\d{8,12}"),
    ("matrix-token", "syt_", _url_safe(32), "<a8>_<a20>_<a6>", "V"),  # element-hq/synapse
    ("pubnub-key", "sec-c-", _alnum(40), "<a48>", "V"),  # pubnub/python
    ("intercom-token", "dG9rO", _base64(50), "<a54>=", "KN"),
    ("klaviyo-key", "pk_", r"(?:[A-Za-z\d]{6}_)?[0-9a-f]{34}\b", "<h34>", "GT"),
    ("twilio-key", "SK", r"[0-9a-f]{32}\b", "<h32>", "GKT"),
    ("sendgrid-key", "SG.", r"[\w-]{20,24}\.[\w-]{39,}", "<u22>.<u43>", "GKTNCSO"),
    ("mailgun-key", "key-", r"[a-z\d]{32}(?![\w-]|\.\w)", "|<h32>", "GKTNC", _ALONE),
    ("mailgun-key", "-", r"[0-9a-f]{8}-[0-9a-f]{8}(?![\w-]|\.\w)", "<h32>|<h8>-<h8>", "GKT", _ALONE + "[0-9a-f]{32}"),
    ("mailchimp-key", "-us", r"\d\d?\b", "<h32>|14", "GKTNC", r"\b[0-9a-f]{32}"),
    ("mailersend-token", "mlsn.", _alnum(30), "<h64>", "GK"),
    ("brevo-key", "xkeysib-", _url_safe(64), "<h64>-<a16>", "GKTC"),
    ("resend-key", "re_", r"[A-Za-z\d]{8}_[A-Za-z\d]{20,}", "<a8>_<a24>", "GK"),
    ("onesignal-key", "os_v2_", _WORD + _alnum(60), "app_<l103>", "G"),
    ("facebook-app-token", "|", r"[\w-]{27,40}(?![\w|-])", "<d15>|<u27>", "GC", r"\b\d{15,16}"),
    ("facebook-token", "EAA", r"(?!A)[A-Za-z\d]{90,}+(?![+/=])", "G<a180>", "GKNC"),
    ("instagram-token", "IGQV", _url_safe(50), "<a150>", "KNC"),
    ("twitter-token", "AAAAAAAAAAAAAAAAAAAAA", r"(?!A)[A-Za-z\d%+/]{20,50}(?:%3D|=)[A-Za-z\d]{40,}", "B<a34>%3D<a50>",
        "GKC"),
    ("pinterest-token", "pina_ pinr_", _dotted(40), "<U90>", "GK"),
    # Databases and data platforms
    ("supabase-token", "sbp_", _url_safe(40), "<h40>", "GKTCO"),
    ("supabase-secret-key", "sb_secret_", _url_safe(24), "<a22>_<a8>", "GKO"),
    ("planetscale-token", "pscale_", "(?!pw_)" + _WORD + _dotted(32), "tkn_<u43>", "GKTC"),
    ("planetscale-password", "pscale_pw_", _dotted(32), "<u43>", "GKTC"),
    ("neon-key", "napi_", _alnum(48), "<l64>", "GK"),
    ("neon-password", "npg_", _alnum(12), "<a12>", "V"),  # neondatabase/agent-skills
    ("mongodb-atlas-secret", "mdb_sa_sk_", _url_safe(32), "<a40>", "GK"),
    ("cockroachdb-key", "CCDB1_", _url_safe(40), "<a22>_<a40>", "GK"),
    ("astra-token", "AstraCS:", r"[A-Za-z\d]{20,}(?::[0-9a-f]{64})?", "<a24>:<h64>", "GK"),
    ("convex-key", "|eyJ2", _base64(20), "prod:<l8>-<d3>|<a60>",
        "VK", r"(?:prod|dev|preview|project):[\w:-]+"),  # get-convex/convex-js
    ("xata-key", "xau_", _alnum(30), "<a33>", "VK"),  # xataio/client-ts
    ("databricks-token", "dapi", r"[0-9a-f]{32}(?:-\d)?\b", "<h32>", "GKTNCS"),
    ("confluent-secret", "cflt", r"[A-Za-z\d+/]{60}", "<b60>", "K"),
    ("elastic-cloud-key", "essu_", _base64(60), "<a92>", "GKO"),
    ("airtable-token", "pat", r"[A-Za-z\d]{14}\.[0-9a-f]{64}", "<a14>.<h64>", "GKT"),
    ("clickhouse-secret", "4b1d", r"(?=[a-z\d]*[A-Z])(?=[A-Z\d]*[a-z])[A-Za-z\d]{38}(?![\w+/=-])", "<a38>", "GK"),
    # Monitoring
    ("sentry-token", "sntry", "(?!s)[a-z]_" + _alnum(40), "u_<h64>", "VGKTC"),
    ("sentry-org-token", "sntrys_", r"[\w+/=-]{60,}", "eyJ<a120>=_<b43>", "GKTC"),
    ("grafana-cloud-token", "glc_", _base64(32), "eyJ<a120>", "GKTNCS"),
    ("grafana-service-token", "glsa_", _url_safe(32), "<a32>_<h8>", "GKTNCS"),
    ("grafana-key", "eyJrIjoi", _base64(50), "<a90>", "GKN"),
    ("new-relic-key", "NRAK- NRAA- NRII- NRIQ- NRRA-", _url_safe(24), "<U27>", "GKTNC"),
    ("new-relic-license-key", "NRAL", r"\b", "<h36>|", "TC", r"\b[A-Za-z\d]{36}"),
    ("dynatrace-token", "dt0c dt0s", r"\d\d\." + _dotted(60), "01.<U24>.<U64>", "GKNC"),
    ("honeycomb-key", "hcaik_ hcxik_ hcaic_ hcxic_", _alnum(50), "<l58>", "V"),  # honeycombio/libhoney-go
    ("posthog-key", "phx_ phs_ pha_ phr_", _alnum(40), "<a47>", "VGKTC"),
    ("axiom-token", "xaat- xapt-", _UUID, "<uuid>", "VK"),  # axiomhq/axiom-go
    ("logfire-token", "pylf_v", _url_safe(40), "1_us_<a44>", "V"),  # pydantic/logfire
    ("launchdarkly-key", "api- sdk-", r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}(?![\w/-]|\.\w)", "|<uuid>",
        "VT", _ALONE),  # launchdarkly/ld-relay
    ("devcycle-key", "dvc_server_", _url_safe(20), "<a32>", "GK"),
    ("rootly-key", "rootly_", _hex(64), "<h64>", "GKT"),
    # Tools for work
    ("linear-key", "lin_", _WORD + _alnum(32), "api_<a40>", "GKTCS"),
    ("notion-token", "ntn_ secret_", r"[A-Za-z\d]{40,}", "<d11><a35>", "GKTNCSO"),
    ("clickup-token", "pk_", r"\d{6,10}_[A-Z\d]{32}\b", "<d8>_<U32>", "GT"),
    ("zoho-token", "1000.", r"[0-9a-f]{32}\.[0-9a-f]{32}", "<h32>.<h32>", "GKT"),
    ("maxmind-key", "_mmk", r"\b", "<a6>_<a29>|", "GKT", r"\b[A-Za-z\d]{6}_[A-Za-z\d]{29}"),
    ("figma-token", "figd_ figu_ figr_ figo_ figp_", r"[\w=-]{36,}", "<u40>", "GKTCS"),
    ("postman-key", "PMAK- PMAT-", _url_safe(24), "<h24>-<h34>", "GKTNCO"),
    ("zuplo-key", "zpka_", _url_safe(32), "<h32>_<h8>", "GK"),
    ("hubspot-token", "pat-na pat-eu pat-ap", r"\d-" + _UUID, "1-<uuid>", "KT"),
    ("salesforce-token", "!AQ !AR", r"[\w.]{80,}", "00D<a12>|<a94>", "KNCO", r"00D[A-Za-z\d]{12,15}"),
    ("dropbox-token", "sl.", r"(?:u\.)?[\w=-]{77,}", "<u136>", "GKTNC"),
    ("contentful-token", "CFPAT-", _url_safe(40), "<u43>", "KT"),
    ("typeform-token", "tfp_", _dotted(40), "<a44>_<a14>", "GT"),
    ("readme-key", "rdme_", _alnum(60), "<l70>", "GKT"),
    ("mapbox-token", "sk.eyJ tk.eyJ", _dotted(40), "<a60>.<u22>", "KTN"),
    ("frameio-token", "fio-u-", r"[\w=-]{60,}", "<u64>", "GKT"),
    ("adobe-secret", "p8e-", _url_safe(32), "<a32>", "GKN"),
    ("adafruit-key", "aio_", _alnum(28), "<a28>", "KTN"),
    ("trigger-dev-key", "tr_dev_ tr_prod_ tr_stg_ tr_pat_", _alnum(20), "<a20>", "VK"),  # triggerdotdev/trigger.dev
    ("inngest-key", "signkey-", r"[a-z]+-" + _hex(40), "prod-<h64>", "VK"),  # inngest/inngest-py
    ("wakatime-key", "waka_", f"{_UUID}|{_alnum(36)}", "<uuid>", "GKN"),
    ("ory-token", "ory_pat_ ory_at_ ory_rt_ ory_st_ ory_wak_", _dotted(24), "<a32>", "VK"),  # ory/fosite
    ("canva-secret", "cnvca", _url_safe(51), "<u51>", "GK"),
    ("intra42-secret", "s-s4t2", "[a-z]{2}-" + _hex(64), "ud-<h64>", "GKT"),
    ("samsara-token", "samsara_api_", _alnum(26), "<a30>", "GK"),
    ("settlemint-token", "sm_pat_ sm_aat_ sm_sat_", _alnum(16), "<a16>", "GK"),
    ("unkey-key", "unkey_", _alnum(20), "<a24>", "GK"),
    ("nightfall-key", "NF-", r"[A-Za-z\d]{32}\b", "<a32>", "KT"),
    # Wallets and signing
    ("extended-private-key", "xprv yprv zprv tprv", _alnum(100), "<a107>", "V"),  # SLIP-0132
    ("alchemy-key", ".alchemy.com/v2/", r"([\w-]{20,})", "<u32>", "KT"),
    ("infura-key", ".infura.io/v3/ .infura.io/ws/v3/", r"([0-9a-f]{32})", "<h32>", "KTN"),
    ("nostr-key", "nsec1", _alnum(58), "<l58>", "V"),  # NIP-19
    ("paseto-token", "v2.local. v3.local. v4.local.", _url_safe(60), "<u120>", "V"),  # paseto-standard/paseto-spec
    ("django-secret-key", "django-insecure-", r"[\w!@#$%^&*()=+-]{40,}", "<l50>", "V"),  # Django
    # Shapes that many vendors share
    ("api-key", "sk-", r"(?:[a-zA-Z\d]{1,12}-){0,3}" + _SHARED + r"|(?=[\w-]*[A-Z])[\w-]{22}(?![\w-])",
        "<a48>", "GKTC"),
    ("api-key", "sk_", rf"(?:[a-z\d]{{1,12}}_){{0,2}}(?:{_SHARED}|{_UUID})", "<h48>", "GKT"),
    ("api-key", "secret-live- secret-test- secret- live_", r"(?![a-z]+[_-])(?=[\w-]*[A-Z])[\w-]{35,}=?(?!\.?\w)",
        "|A<a42>", "GKT", _ALONE),
    ("api-key", "_live_ _pat_ _sk_ _secret_ _apikey_", r"(?=[a-z_-]*[A-Z\d])" + _SHARED,
        "acme|<a32>", "GKT", r"\b(?!(?:pk|pub|public|cs|rzp|pi|seti|key)\Z)[a-z]{2,16}"),
))
# fmt: on
