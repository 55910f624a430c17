"""Every family of keys and tokens that is known by its shape. To add one, add a line.

An example is a template that the tests fill in: <a40> is 40 letters and digits, and likewise h is hex,
H upper-case hex, d digits, l lower case and digits, U upper case and digits, k base32, u URL-safe base64
and b base64. <uuid> is a uuid. It stands for what follows the anchor, and `|` for the anchor if a head
comes before it.
"""

from typing import NamedTuple


class Family(NamedTuple):
    kind: str
    anchors: str  # literals, with spaces between them
    body: str  # the pattern that follows an anchor; if it has a group, only that is secret
    example: str
    head: str = ""  # the pattern before an anchor that is not a prefix


# Vendors lengthen their tokens without notice, so these give only the least length.
def _alnum(least: int) -> str:
    return rf"[A-Za-z\d]{{{least},}}"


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
_GITLAB = r"[\w-]{20,}(?:\.[a-z\d]{2}\.[a-z\d]{9})?"

# fmt: off
FAMILIES = tuple(Family(*entry) for entry in (
    # Claude
    ("anthropic-api-key", "sk-ant-api", _url_safe(24), "03-<u93>AA"),
    ("anthropic-admin-key", "sk-ant-admin", _url_safe(24), "01-<u93>AA"),
    ("anthropic-oauth-token", "sk-ant-oat sk-ant-ort", _url_safe(24), "01-<u93>AA"),
    ("anthropic-session-key", "sk-ant-sid", _url_safe(24), "01-<u93>AA"),
    ("anthropic-key", "sk-ant-", "(?!api|admin|o[ar]t|sid)" + _url_safe(24), "new01-<u93>AA"),
    # Other models and their tooling
    ("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None-", _url_safe(24), "<u156>"),
    ("openai-legacy-key", "T3BlbkFJ", _alnum(20), "sk-<a20>|<a20>", r"sk-[A-Za-z\d]{20}"),
    ("openrouter-key", "sk-or-v1-", _alnum(32), "<h64>"),
    ("langfuse-key", "sk-lf-", _UUID, "<uuid>"),
    ("groq-key", "gsk_", _alnum(40), "<a52>"),
    ("xai-key", "xai-", _alnum(40), "<a80>"),
    ("perplexity-key", "pplx-", _alnum(40), "<a48>"),
    ("cerebras-key", "csk-", _alnum(40), "<l48>"),
    ("fireworks-key", "fw_", _alnum(22), "<a24>"),
    ("together-key", "tgp_v1_", _url_safe(32), "<u43>"),
    ("nvidia-key", "nvapi-", _url_safe(40), "<u64>"),
    ("replicate-token", "r8_", _alnum(32), "<a37>"),
    ("huggingface-token", "hf_ api_org_", _alnum(30), "<a34>"),
    ("anyscale-key", "esecret_", _alnum(20), "<l26>"),
    ("runpod-key", "rpa_", _alnum(40), "<a46>"),
    ("bedrock-key", "ABSK bedrock-api-key-", _base64(80), "<b128>"),
    ("langsmith-key", "lsv2_pt_ lsv2_sk_", _url_safe(32), "<h32>_<h10>"),
    ("llamacloud-key", "llx-", _alnum(40), "<a48>"),
    ("pinecone-key", "pcsk_", _url_safe(40), "<a6>_<a63>"),
    ("voyage-key", "pa-", r"[\w-]{43}(?![\w-])", "<a43>"),
    ("jina-key", "jina_", _url_safe(50), "<h32><a28>"),
    ("tavily-key", "tvly-", _url_safe(28), "dev-<a32>"),
    ("firecrawl-key", "fc-", r"[0-9a-f]{32}\b", "|<h32>", _ALONE),
    ("e2b-key", "e2b_", _hex(32), "<h40>"),
    ("wandb-key", "wandb_v1_", _url_safe(40), "<a27>_<a49>"),
    ("apify-token", "apify_api_", _alnum(30), "<a36>"),
    ("browserbase-key", "bb_live_", _url_safe(20), "<a27>"),
    ("kaggle-token", "KGAT_", _hex(32), "<h32>"),
    ("context7-key", "ctx7sk-", _UUID, "<uuid>"),
    # Clouds and hosting
    ("aws-key-id", "AKIA ASIA ABIA ACCA", r"[A-Z\d]{16}(?![A-Za-z\d])", "<k16>"),
    ("aws-session-token", "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz", _base64(100), "<b400>"),
    ("aws-appsync-key", "da2-", r"[a-z\d]{26}\b", "<l26>"),
    ("amazon-mws-token", "amzn.mws.", _UUID, "<uuid>"),
    ("amazon-login-token", "Atza| Atzr|", _url_safe(60), "<u300>"),
    ("google-api-key", "AIza", _url_safe(35), "Sy<u33>"),
    ("google-cloud-key", "AQ.Ab8", _url_safe(40), "<u47>"),
    ("google-oauth-secret", "GOCSPX-", _url_safe(24), "<u28>"),
    ("google-access-token", "ya29.", _dotted(30), "a0<u160>"),
    ("google-refresh-token", "1//0", _url_safe(40), "<u98>"),
    ("firebase-server-key", ":APA91b", _url_safe(100), "AAAA<u7>|<u134>", r"AAAA[\w-]{7}"),
    ("azure-client-secret", "8Q~ 7Q~", r"[\w~.-]{31,34}", "<a3>|<a34>", r"[\w~.-]{3}"),
    ("azure-storage-key", "+ASt +ABa ACDb +AMC APIM", rf"{_B64}{{6}}==", "<b76>|<a6>==", rf"{_B64}{{76}}"),
    ("azure-service-key", "JQQJ99 JQQJ9D JQQJ9H", _alnum(26), "<a52>|<a26>", r"[A-Za-z\d]{52}"),
    ("azure-registry-key", "+ACR", rf"{_B64}{{6}}(?!{_B64})", "<b42>|<a6>", rf"(?<![A-Za-z\d]){_B64}{{42}}"),
    ("azure-search-key", "AzSe", r"[A-Za-z\d]{6}\b", "<a42>|<a6>", r"\b[A-Za-z\d]{42}"),
    ("azure-redis-key", "AzCa", rf"{_B64}{{6}}=", "<b33>|<a6>=", rf"{_B64}{{33}}"),
    ("azure-function-key", "AzFu", r"[\w-]{6}==", "<u44>|<a6>==", r"[\w-]{44}"),
    ("azure-bus-key", "+ASb +AEh +ARm AZEG AIoT", rf"{_B64}{{6}}=", "<b33>|<a6>=", rf"{_B64}{{33}}"),
    ("alibaba-key-id", "LTAI", r"[A-Za-z\d]{12,26}\b", "<a20>"),
    ("tencent-secret-id", "AKID", r"[A-Za-z\d]{32}\b", "<a32>"),
    ("scaleway-key", "SCW", r"[A-Z\d]{17}\b", "<U17>"),
    ("yandex-key", "AQVN y0_", _url_safe(35), "<u38>"),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", _alnum(40), "<h64>"),
    ("cloudflare-token", "cfut_ cfat_ cfk_", _alnum(40), "<a40><h8>"),
    ("cloudflare-origin-key", "v1.0-", r"[0-9a-f]{24}-[0-9a-f]{100,}", "<h24>-<h146>"),
    ("heroku-key", "HRKU-", _url_safe(32), "AA<u58>"),
    ("vercel-token", "vcp_ vci_ vca_ vcr_ vck_", _alnum(24), "<a56>"),
    ("vercel-blob-token", "vercel_blob_rw_", _url_safe(32), "<a16>_<a30>"),
    ("netlify-token", "nfp_ nfc_ nfo_ nfu_ nfb_", _alnum(30), "<a36>"),
    ("fly-token", "fo1_ fm1a_ fm1r_ fm2_", _base64(40), "<b120>"),
    ("render-key", "rnd_", _alnum(24), "<a28>"),
    ("scalingo-token", "tk-us-", _url_safe(48), "<u48>"),
    ("deno-token", "ddp_ ddo_", _alnum(32), "<a36>"),
    ("aiven-password", "AVNS_", _url_safe(14), "<a19>"),
    ("tailscale-key", "tskey-", _url_safe(24), "auth-<a12>CNTRL-<a32>"),
    ("ngrok-token", "ak_2", r"[A-Za-z\d]{26}_[A-Za-z\d]{20,}", "<a26>_<a21>"),
    ("openshift-token", "sha256~", _url_safe(43), "<u43>"),
    ("rancher-token", "kubeconfig-u", r"[\w-]{5,20}:[a-z\d]{54}", "ser-<l5>:<l54>"),
    ("akamai-token", "akab-", r"[a-z\d]{16}-[a-z\d]{16}(?!\.?\w)", "<l16>-<l16>"),
    # Infrastructure and secret stores
    ("vault-token", "hvs. hvb. hvr.", _url_safe(24), "CAESI<u90>"),
    ("terraform-token", ".atlasv1.", _url_safe(50), "<a14>|<a67>", r"[A-Za-z\d]{14}"),
    ("pulumi-token", "pul-", _hex(40), "<h40>"),
    ("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit. dp.said.", _dotted(40), "<a43>"),
    ("1password-token", "ops_eyJ", _base64(100), "<a300>"),
    ("1password-secret-key", "A3-", r"[A-Z\d]{6}(?:-[A-Z\d]{5,11}){4,5}", "<U6>-<U6>-<U5>-<U5>-<U5>-<U5>"),
    ("age-identity", "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", _alnum(50), "<U58>"),
    ("dotenv-vault-key", "dotenv://:key_", _hex(64), "<h64>"),
    ("infracost-key", "ico-", _alnum(32), "<a32>"),
    ("prefect-key", "pnu_ pnb_", _alnum(32), "<a36>"),
    ("defined-networking-key", "dnkey-", _url_safe(60), "<U26>-<U52>"),
    # Code hosts, CI and analysis
    ("github-token", "ghp_", _alnum(30), "<a36>"),
    ("github-app-token", "gho_ ghu_ ghs_ ghr_", r"[A-Za-z\d]\w{29,}(?:[\w-]*\.[\w-]{20,}\.[\w-]{20,})?",
        "<a36>"),
    ("github-fine-grained-token", "github_pat_", _url_safe(40), "11<a20>_<a59>"),
    ("gitlab-token", "glpat-", _GITLAB, "<u20>"),
    ("gitlab-deploy-token", "gldt-", _GITLAB, "<u20>"),
    ("gitlab-runner-token", "glrt- glrtr- GR1348941", _GITLAB, "<u20>"),
    ("gitlab-ci-token", "glcbt- glptt-", _GITLAB, "<h40>"),
    ("gitlab-oauth-secret", "gloas-", _GITLAB, "<h64>"),
    ("gitlab-service-token", "glagent- glft- glimt- glsoat- glffct- glwt-", _GITLAB, "<u50>"),
    ("bitbucket-token", "ATBB BBDC-", _base64(28), "<a32>"),
    ("atlassian-token", "ATATT ATCTT", r"[\w=-]{60,}", "3xFfGF0<u170>=<H8>"),
    ("circleci-token", "CCIPAT_ CCIPRJ_", _url_safe(40), "<a22>_<h40>"),
    ("buildkite-token", "bkua_ bkaa_ bkct_ bkpt_", _dotted(32), "<h40>"),
    ("harness-token", "pat. sat.", r"[\w-]{22}\.[0-9a-f]{24}\.[A-Za-z\d]{20}", "<a22>.<h24>.<a20>"),
    ("octopus-key", "API-", r"[A-Z\d]{26,34}\b", "<U30>"),
    ("sourcegraph-token", "sgp_ sgd_ slk_", _url_safe(40), "<h16>_<h40>"),
    ("sonar-token", "squ_ sqp_ sqa_", _hex(40), "<h40>"),
    ("snyk-token", "snyk_uat. snyk_sat.", _dotted(40), "<h8>.<u80>"),
    ("chromatic-token", "chpt_", _alnum(15), "<h15>"),
    ("endor-key", "endr+", _url_safe(16), "<a16>"),
    # Package registries
    ("npm-token", "npm_", _alnum(32), "<a36>"),
    ("pypi-token", "pypi-Ag", _url_safe(50), "EIcHlwaS5vcmc<u120>"),
    ("rubygems-key", "rubygems_", _hex(40), "<h48>"),
    ("crates-token", "cio", r"[A-Za-z\d]{32}(?![\w+/=-])", "<a32>"),
    ("nuget-key", "oy2", r"[a-z\d]{43}\b", "<l43>"),
    ("docker-token", "dckr_pat_ dckr_oat_", _url_safe(24), "<u27>"),
    ("docker-swarm-token", "SWMTKN-1- SWMKEY-1-", _base64(40), "<l50>-<l25>"),
    ("artifactory-key", "AKCp", _alnum(60), "<a69>"),
    ("artifactory-token", "cmVmdGtu", _alnum(50), "<a56>"),
    ("clojars-token", "CLOJARS_", _alnum(50), "<h60>"),
    ("jsr-token", "jsrp_ jsrw_ jsrd_", _alnum(30), "<a35>"),
    # Payments and commerce
    ("stripe-key", "sk_live_ rk_live_ sk_org_", _url_safe(20), "51<a97>"),
    ("stripe-test-key", "sk_test_ rk_test_", _alnum(20), "51<a97>"),
    ("webhook-secret", "whsec_", _base64(24), "<a32>"),
    ("square-token", "sq0atp- sq0csp- sq0csb-", _url_safe(22), "<u43>"),
    ("square-access-token", "EAAA", r"[\w-]{60}(?![\w+/=-])", "<a60>"),
    ("braintree-token", "access_token$production$ access_token$sandbox$", r"[a-z\d]{16}\$[0-9a-f]{32}",
        "<l16>$<h32>"),
    ("plaid-token", "access-production- access-development- access-sandbox-", _UUID, "<uuid>"),
    ("paddle-key", "pdl_live_apikey_ pdl_sdbx_apikey_", _url_safe(40), "<l26>_<a22>_<a3>"),
    ("polar-token", "polar_oat_ polar_pat_ polar_at_", _alnum(32), "<a43>"),
    ("flutterwave-key", "FLWSECK- FLWSECK_TEST-", _url_safe(12), "<h32>-X"),
    ("mercadopago-token", "APP_USR-", r"\d{10,}-\d{6}-[0-9a-f]{32}-\d+", "<d16>-<d6>-<h32>-<d9>"),
    ("adyen-key", "AQE", r"[A-Za-z\d+/]{80,}=*-[A-Za-z\d+/]{43}=-[^\s\"'\0]{16}", "<b100>-<b43>=-<a16>"),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_ shpua_", _alnum(32), "<h32>"),
    ("woocommerce-secret", "cs_", r"[0-9a-f]{40}\b", "<h40>"),
    ("shippo-token", "shippo_live_ shippo_test_", _hex(40), "<h40>"),
    ("easypost-key", "EZAK EZTK", _alnum(54), "<a54>"),
    ("duffel-token", "duffel_live_ duffel_test_", _url_safe(40), "<u43>"),
    # Chat, mail and social
    ("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xwfp-", _url_safe(24), "<d13>-<d13>-<a24>"),
    ("slack-app-token", "xapp-", _url_safe(32), "1-A<U10>-<d13>-<h64>"),
    ("slack-config-token", "xoxe- xoxe.xoxp- xoxe.xoxb-", _url_safe(40), "1-<a146>"),
    ("slack-cookie", "xoxd-", r"[\w%+/=-]{40,}", "<a120>"),
    ("slack-webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/((?:\w+/){2,3}[A-Za-z\d]{16,})",
        "services/T<U10>/B<U10>/<a24>"),
    ("discord-webhook", "discord.com/api/ discordapp.com/api/", r"(?:v\d+/)?webhooks/(\d+/[\w-]{40,})",
        "webhooks/<d19>/<u68>"),
    ("discord-bot-token", ".G .X .Y", r"[\w-]{5}\.[\w-]{27,}",
        "MT<a24>|<u5>.<u38>", r"\b[MNO][\w-]{23,27}"),
    ("teams-webhook", ".webhook.office.com/ outlook.office.com/", r"webhook(?:b2)?/([\w@/-]{80,})",
        "webhookb2/<uuid>/IncomingWebhook/<h32>/<uuid>"),
    ("zapier-webhook", "hooks.zapier.com/", r"hooks/catch/(\d+/\w{6,})", "hooks/catch/<d7>/2<l6>"),
    ("lark-webhook", "/bot/v2/hook/", r"([0-9a-f-]{36})", "<uuid>"),
    ("telegram-bot-token", ":AA", r"[\w-]{32,34}(?![\w-])", "<d10>|<u33>", r"\d{8,12}"),
    ("matrix-token", "syt_", _url_safe(32), "<a8>_<a20>_<a6>"),
    ("pubnub-key", "sec-c-", _alnum(40), "<a48>"),
    ("intercom-token", "dG9rO", _base64(50), "<a54>="),
    ("klaviyo-key", "pk_", r"[0-9a-f]{34}\b", "<h34>"),
    ("twilio-key", "SK", r"[0-9a-f]{32}\b", "<h32>"),
    ("sendgrid-key", "SG.", r"[\w-]{20,24}\.[\w-]{39,}", "<u22>.<u43>"),
    ("mailgun-key", "key-", r"[a-z\d]{32}(?![\w-]|\.\w)", "|<h32>", _ALONE),
    ("mailchimp-key", "-us", r"\d\d?\b", "<h32>|14", r"\b[0-9a-f]{32}"),
    ("mailersend-token", "mlsn.", _alnum(50), "<h64>"),
    ("brevo-key", "xkeysib- xsmtpsib-", _url_safe(64), "<h64>-<a16>"),
    ("resend-key", "re_", r"[A-Za-z\d]{8}_[A-Za-z\d]{20,}", "<a8>_<a24>"),
    ("onesignal-key", "os_v2_app_ os_v2_org_", _alnum(60), "<l103>"),
    ("facebook-token", "EAA", r"(?!A)[A-Za-z\d]{90,}+(?![+/=])", "G<a180>"),
    ("instagram-token", "IGQV IGAA", _url_safe(100), "<a150>"),
    ("twitter-token", "AAAAAAAAAAAAAAAAAAAAA", r"(?!A)[A-Za-z\d%+/]{20,50}(?:%3D|=)[A-Za-z\d]{40,}",
        "B<a34>%3D<a50>"),
    # Databases and data platforms
    ("supabase-token", "sbp_", _url_safe(40), "<h40>"),
    ("supabase-secret-key", "sb_secret_", _url_safe(24), "<a22>_<a8>"),
    ("planetscale-token", "pscale_tkn_ pscale_oauth_", _url_safe(32), "<u43>"),
    ("planetscale-password", "pscale_pw_", _url_safe(32), "<u43>"),
    ("neon-key", "napi_", r"[a-z\d]{48,}", "<l64>"),
    ("neon-password", "npg_", _alnum(12), "<a12>"),
    ("mongodb-atlas-secret", "mdb_sa_sk_", _url_safe(32), "<a40>"),
    ("cockroachdb-key", "CCDB1_", _url_safe(40), "<a22>_<a40>"),
    ("astra-token", "AstraCS:", r"[A-Za-z\d]{20,}:[0-9a-f]{64}", "<a24>:<h64>"),
    ("convex-key", "|eyJ2", _base64(40), "prod:<l8>-<d3>|<a60>", r"(?:prod|dev|preview|project):[\w:-]+"),
    ("xata-key", "xau_", _alnum(30), "<a33>"),
    ("fauna-key", "fnA", r"[\w-]{37}(?![\w+/=-])", "<a37>"),
    ("databricks-token", "dapi dose", r"[0-9a-f]{32}(?:-\d)?\b", "<h32>"),
    ("confluent-secret", "cflt", r"[A-Za-z\d+/]{60}", "<b60>"),
    ("elastic-cloud-key", "essu_", _base64(60), "<a92>"),
    ("dbt-token", "dbtc_ dbtu_", _url_safe(40), "<a50>"),
    ("airtable-token", "pat", r"[A-Za-z\d]{14}\.[0-9a-f]{64}", "<a14>.<h64>"),
    # Monitoring
    ("sentry-token", "sntryu_ sntrya_ sntryi_", _alnum(40), "<h64>"),
    ("sentry-org-token", "sntrys_", r"[\w+/=]{60,}", "eyJ<a120>=_<b43>"),
    ("grafana-cloud-token", "glc_", _base64(32), "eyJ<a120>"),
    ("grafana-service-token", "glsa_", _url_safe(32), "<a32>_<h8>"),
    ("grafana-key", "eyJrIjoi", _base64(50), "<a90>"),
    ("new-relic-key", "NRAK- NRAA- NRII- NRIQ- NRRA-", _url_safe(24), "<U27>"),
    ("new-relic-license-key", "NRAL", r"\b", "<h36>|", r"\b[A-Za-z\d]{36}"),
    ("dynatrace-token", "dt0c01. dt0s01. dt0s02. dt0s08. dt0s16.", _dotted(60), "<U24>.<U64>"),
    ("honeycomb-key", "hcaik_ hcxik_ hcamk_ hcxmk_", _alnum(50), "<l58>"),
    ("posthog-key", "phx_ phs_", _alnum(40), "<a47>"),
    ("axiom-token", "xaat- xapt-", _UUID, "<uuid>"),
    ("logfire-token", "pylf_v1_", _url_safe(40), "us_<a44>"),
    ("launchdarkly-key", "api- sdk-", r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}(?![\w/-]|\.\w)", "|<uuid>", _ALONE),
    # Tools for work
    ("linear-key", "lin_api_ lin_oauth_", _alnum(32), "<a40>"),
    ("notion-token", "ntn_ secret_", _alnum(40), "<d11><a35>"),
    ("clickup-token", "pk_", r"\d{6,10}_[A-Z\d]{32}\b", "<d8>_<U32>"),
    ("zoho-token", "1000.", r"[0-9a-f]{32}\.[0-9a-f]{32}", "<h32>.<h32>"),
    ("maxmind-key", "_mmk", r"\b", "<a6>_<a29>|", r"\b[A-Za-z\d]{6}_[A-Za-z\d]{29}"),
    ("figma-token", "figd_ figu_ figr_", _url_safe(36), "<u40>"),
    ("postman-key", "PMAK- PMAT-", _url_safe(24), "<h24>-<h34>"),
    ("zuplo-key", "zpka_", _url_safe(32), "<h32>_<h8>"),
    ("hubspot-token", "pat-na1- pat-na2- pat-eu1-", _UUID, "<uuid>"),
    ("salesforce-token", "!AQ !AR", r"[\w.]{80,}", "00D<a12>|<a94>", r"00D[A-Za-z\d]{12,15}"),
    ("dropbox-token", "sl.", r"(?:u\.)?[\w-]{120,}", "<u136>"),
    ("contentful-token", "CFPAT-", _url_safe(40), "<u43>"),
    ("typeform-token", "tfp_", _url_safe(40), "<a44>_<a14>"),
    ("readme-key", "rdme_", _alnum(60), "<l70>"),
    ("mapbox-token", "sk.eyJ tk.eyJ", _dotted(40), "<a60>.<u22>"),
    ("frameio-token", "fio-u-", _url_safe(60), "<u64>"),
    ("adobe-secret", "p8e-", _url_safe(32), "<a32>"),
    ("adafruit-key", "aio_", _alnum(28), "<a28>"),
    ("trigger-dev-key", "tr_dev_ tr_prod_ tr_stg_ tr_pat_", _alnum(20), "<a20>"),
    ("inngest-key", "signkey-prod- signkey-test- signkey-branch-", _hex(40), "<h64>"),
    ("wakatime-key", "waka_", _UUID, "<uuid>"),
    ("ory-token", "ory_pat_ ory_at_ ory_rt_ ory_st_ ory_wak_", _dotted(30), "<a32>"),
    # Wallets and signing
    ("extended-private-key", "xprv yprv zprv tprv", _alnum(100), "<a107>"),
    ("alchemy-key", ".alchemy.com/v2/", r"([\w-]{20,})", "<u32>"),
    ("infura-key", ".infura.io/v3/ .infura.io/ws/v3/", r"([0-9a-f]{32})", "<h32>"),
    ("nostr-key", "nsec1", _alnum(58), "<l58>"),
    ("paseto-token", "v2.local. v3.local. v4.local.", _url_safe(60), "<u120>"),
    ("django-secret-key", "django-insecure-", r"[\w!@#$%^&*()=+-]{40,}", "<l50>"),
    # Shapes that many vendors share
    ("api-key", "sk-", r"(?:[a-zA-Z\d]{1,12}-){0,3}[A-Za-z\d]{20}[\w-]*|(?=[\w-]*[A-Z])[\w-]{22}(?![\w-])", "<a48>"),
    ("api-key", "sk_", r"(?:[a-z]{1,12}_){0,2}[A-Za-z\d]{24}[\w-]*", "<h48>"),
    ("api-key", "secret-live- secret-test- secret- live_", r"(?![a-z]+[_-])(?=[\w-]*[A-Z])[\w-]{35,}=?(?!\.?\w)",
        "|<a43>", _ALONE),
    ("api-key", "_live_ _pat_ _sk_ _secret_ _apikey_", r"(?=[a-z]*[A-Z\d])[A-Za-z\d]{24}[\w-]*",
        "acme|<a32>", r"\b(?!(?:pk|pub|public|cs|rzp|pi|seti)\Z)[a-z]{2,16}"),
))
# fmt: on
