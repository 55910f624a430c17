"""The words with which people speak of secrets, in each language that the sentence rules read."""

from collections.abc import Iterable
from typing import NamedTuple

from archive.redact.engine.rule import as_text


class Language(NamedTuple):
    """Each field lists words in lower case, with commas between them."""

    name: str
    passwords: str = ""
    tokens: str = ""  # nouns that always mean a credential
    keys: str = ""  # nouns that often mean something else
    codes: str = ""  # headings of recovery codes
    harmless: str = ""  # words that make one of those nouns mean something else
    accounts: str = ""  # what comes before a user's name and password
    links: str = ""  # what comes directly before the secret: "the password is X"
    changes: str = ""  # the beginnings of verbs after which `becomes` is a link too: "I changed it to X"
    becomes: str = ""
    owners: str = ""  # what comes before the name of a user or a machine: "the password for X"
    joins: str = ""  # what follows a secret that comes first: "use X as the password"
    ands: str = ""  # what leads to a second secret: "the passwords are X and Y"
    example: str = ""  # of a sentence, with {} for the secret


LANGUAGES = (
    Language(
        "English",
        # English nouns are also the words of names in code, and are in the vocabulary.
        codes="recovery code, recovery_code, recoverycode, backup code, backup_code, backupcode, scratch code",
        harmless="cache, public, commit, hash, fingerprint, idempotency, checksum",
        accounts="login, log in, logged in, sign in, creds, credentials, user, username, account, id",
        links="is, was, be, are, now, it's, its, try, enter, just type, use, using, holds, reads, says, value, as",
        changes="set, reset, chang, updat, rotat, switch, default, equal, revert",
        becomes="to",
        owners="for, of, on, in, at, by, from, user, named, called",
        joins="as, is, was, for, in, into, when, if, at, (that's, ==, ===, !=, !==",
        ands="and, or, but, then, to",
        example="the password for the staging server is {}",
    ),
    Language(
        "Chinese",
        passwords="密码, 密碼, 口令",
        tokens="令牌, 密钥, 秘钥, 密鑰, 金鑰, 權杖, 凭证, 憑證, 凭据, 授权码, 私钥",
        codes="恢复码, 恢复代码, 备用码, 備用碼",
        harmless="缓存, 快取, 哈希, 公钥, 指纹, 提交",
        accounts="账号, 帐号, 帳號, 账户, 用户, 用戶, 登录, 登入",
        links="是, 为, 為, 成, 成了, 用, 如下",
        owners="给",
        joins="是, 就是, 作为, 作為, 当作, 当, 做, 这个",
        ands="和, 或, 或者, 新的, 另一个",
        example="这个接口的令牌是 {}，请勿外传",
    ),
    Language(
        "Japanese",
        passwords="パスワード, パスフレーズ, 暗証番号, パスコード",
        tokens="トークン, シークレット, 秘密鍵, 認証情報, apiキー, アクセスキー",
        keys="キー, 鍵",
        codes="リカバリーコード, バックアップコード",
        harmless="キャッシュ, ハッシュ, 公開, コミット",
        accounts="アカウント, ユーザー, ログイン",
        links="は, が, を, も, です, これ, こちら",
        joins="が, を, は, という",
        ands="と, または, 新しい",
        example="本番のパスワードは{}です",
    ),
    Language(
        "Korean",
        passwords="비밀번호, 비밀 번호, 패스워드, 암호, 비번",
        tokens="토큰, 시크릿, 비밀키, 인증키, api 키, api키, 액세스 키",
        keys="키",
        codes="복구 코드, 백업 코드",
        harmless="캐시, 해시, 공개, 커밋",
        accounts="계정, 아이디, 사용자, 로그인",
        links="은, 는, 이, 가, 을, 를, 입니다",
        joins="이, 가, 을, 를, 은, 는",
        ands="또는, 그리고, 아니면",
        example="서버 비밀번호는 {}입니다",
    ),
    Language(
        "Spanish",
        passwords="contraseña, contrasena, clave",
        tokens="secreto, credencial, llave privada, llave secreta, llave de api",
        keys="llave",
        codes="códigos de recuperación, códigos de respaldo",
        harmless="caché, pública, primaria, foránea, huella",
        accounts="usuario, cuenta, credenciales, acceso",
        links="es, era, será, sería, son, usa, ahora, sea, queda, aquí",
        changes="cambi, actualic, actualiz, establec, restablec",
        becomes="a, por",
        owners="de, del, para, usuario",
        joins="como, es, de",
        ands="y, o",
        example="la contraseña de la base de datos es {}",
    ),
    Language(
        "Portuguese",
        passwords="senha, palavra-passe",
        tokens="segredo, chave secreta, chave privada, chave de api, chave da api, chave de acesso",
        keys="chave",
        codes="códigos de recuperação, códigos de backup",
        harmless="primária, estrangeira",
        accounts="usuário, utilizador, conta, credenciais, acesso",
        links="é, eh, era, será, são, foi, agora, ficou, seja, aqui",
        changes="mud, troq, troc, alter, defin, redefin, atualiz",
        becomes="para, pra, por",
        owners="de, do, da, usuário",
        joins="como, é",
        ands="e, ou",
        example="a senha do servidor é {}",
    ),
    Language(
        "French",
        passwords="mot de passe, le mdp, mon mdp",
        tokens="jeton, clé secrète, clé privée, clé api, clé d'api",
        keys="clé, clef, la cle, ma cle",
        codes="codes de récupération, codes de secours",
        harmless="publique, primaire, étrangère, empreinte",
        accounts="utilisateur, compte, identifiant, identifiants",
        links="est, c'est, était, sera, sont, voici, maintenant, devient, utilise, ici",
        changes="chang, remplac, modifi, mis",
        becomes="en, par, à, pour",
        owners="de, du, utilisateur",
        joins="comme, est",
        ands="et, ou",
        example="la clé du compte : {}",
    ),
    Language(
        "German",
        passwords="passwort, kennwort",
        tokens="geheimnis, zugangscode, api-schlüssel",
        keys="schlüssel, schluessel",
        codes="wiederherstellungscodes, backup-codes",
        harmless="öffentliche, öffentlicher, fingerabdruck, prüfsumme",
        accounts="benutzer, nutzer, konto, zugang, zugangsdaten",
        links="ist, lautet, war, wäre, sind, heißt, jetzt, nun, nimm, hier",
        changes="geändert, änder, gesetzt, setz, passwort, kennwort",  # the verb may come last
        becomes="auf, zu",
        owners="für, von, vom, benutzer",
        joins="als, ist",
        ands="und, oder",
        example="das Datenbankpasswort für die Testumgebung lautet {}",
    ),
    Language(
        "Russian",
        passwords="пароль, пароля, паролем, пасс",
        tokens="токен, секрет",
        keys="ключ",
        codes="коды восстановления, резервные коды",
        harmless="кэша, кеша, хеш, хэш, публичный, открытый, первичный, коммит",
        accounts="логин, пользователь, аккаунт, учётка, учетка, доступ",
        links="это, такой, вот, теперь, был, будет, равен, используй, следующий",
        changes="помен, смен, измен",
        becomes="на",
        owners="для, от, пользователя",
        joins="это, как, в качестве",
        ands="и, или, а",
        example="пароль от базы — {}",
    ),
    Language(
        "Italian",
        passwords="parola d'ordine",
        tokens="segreto, chiave segreta, chiave privata, chiave api",
        keys="chiave",
        codes="codici di recupero",
        harmless="pubblica",
        accounts="utente, credenziali",
        links="è, sarà",
        changes="cambia, imposta",
        becomes="in, a",
        owners="di, del, per",
        joins="come, è",
        ands="e, o",
        example="la password del server è {}",
    ),
    Language(
        "Dutch",
        passwords="wachtwoord",
        keys="sleutel",
        codes="herstelcodes",
        harmless="publieke",
        accounts="gebruiker",
        links="wordt",
        changes="gewijzigd, verander",
        becomes="naar",
        owners="voor, van",
        joins="als",
        ands="en",
        example="het wachtwoord van de server is {}",
    ),
    Language(
        "Polish",
        passwords="hasło, haslo",
        keys="klucz",
        codes="kody zapasowe",
        harmless="publiczny",
        accounts="użytkownik",
        links="jest, brzmi",
        changes="zmieni, hasło, haslo, klucz",  # after these nouns, "to" means "is"
        becomes="na, to",
        owners="dla",
        joins="jako",
        ands="i, lub, albo",
        example="hasło do bazy to {}",
    ),
    Language(
        "Turkish",
        passwords="şifre, sifre",
        keys="anahtar",
        codes="kurtarma kodları",
        harmless="önbellek",
        accounts="kullanıcı",
        links="şu",
        ands="ve, veya",
        example="sunucunun şifresi {}",
    ),
    Language(
        "Vietnamese",
        passwords="mật khẩu",
        keys="khóa",
        codes="mã khôi phục",
        harmless="công khai",
        accounts="tài khoản",
        links="là, thành",
        owners="của, cho",
        joins="là, làm",
        ands="và, hoặc",
        example="mật khẩu của máy chủ là {}",
    ),
    Language(
        "Indonesian",
        passwords="kata sandi, kata laluan",
        links="adalah, yaitu, ialah, menjadi",
        owners="untuk",
        joins="sebagai",
        example="kata sandi server adalah {}",
    ),
    Language(
        "Swedish, Danish and Norwegian",
        passwords="lösenord, adgangskode, passord",
        links="är, er",
        owners="för, till, til",
        joins="som",
        example="lösenordet till servern är {}",
    ),
    Language(
        "Czech and Slovak",
        passwords="heslo",
        links="je, zní",
        example="heslo k serveru je {}",
    ),
    Language(
        "Arabic",
        passwords="كلمة المرور, كلمة السر",
        links="هي, هو",
        example="كلمة المرور للخادم هي {}",
    ),
    Language(
        "Hebrew",
        passwords="סיסמה, הסיסמה, סיסמא, הסיסמא",
        links="היא",
        example="הסיסמה לשרת היא {}",
    ),
    Language(
        "Hindi",
        passwords="पासवर्ड",
        links="है",
        example="सर्वर का पासवर्ड {} है",
    ),
    Language(
        "Thai",
        passwords="รหัสผ่าน",
        links="คือ",
        example="รหัสผ่านของระบบคือ {}",
    ),
)


def spellings(fields: Iterable[str]) -> list[str]:
    """The words of these fields as rules see text, also with the capitals that ignoring ASCII case does not cover."""
    found = {
        spelling.encode().lower(): None
        for field in fields
        for word in field.split(", ")
        for spelling in (word, word.capitalize(), word.upper())
        if word
    }
    return [as_text(spelling) for spelling in found]
