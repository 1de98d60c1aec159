import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenmizer_lsp.base.secrets import MASK, mask

# Made-up values, joined here so that no scanner takes this file for a leak.
BODY = "Zx81kQp0Lm4Nv7Rt2Yw5Bc9Df3Gh6JsAe0Uo"
KEYS = [
    *(prefix + BODY for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "whsec_")),
    *(prefix + BODY for prefix in ("ghp_", "github_pat_", "glpat-", "xoxb-1234-", "AIza")),
    *(prefix + BODY for prefix in ("hf_", "npm_", "gsk_", "xai-", "ya29.", "123456789:AA")),
    "AKIA" + "IOSFODNN7EXAMPLE",
    "SG." + BODY[:22] + "." + BODY,
    "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + BODY,
    "eyJ" + "hbGciOiJub25lIn0.eyJzdWIiOiIxMjM0NTY3ODkwIn0." + BODY,
]
LABELLED = [
    ("postgres://shop:{}@db.internal:5432/shop", "s3cr3t"),
    ("redis://:{}@localhost", "p@ss:word"),
    ("https://{}@github.com/a/b.git", BODY),
    ("https://hooks.slack.com/services/{}", "T000/B000/" + BODY),
    ("https://example.com/x?token={}&page=2", "abcdefghijk"),
    ("https://example.com/x?a=1&key={}", BODY),
    ("DB_PASSWORD={} ./run", "swordfish"),
    ("DB_PASSWORD={}", "correct.horse"),
    ("PGPASSWORD={} psql", "postgres"),
    ("export API_KEY='{}'", "abcdef"),
    ("AWS_SECRET_ACCESS_KEY={}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY"),
    ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY"),
    ("GITHUB_TOKEN={}", "0123456789abcdef0123456789abcdef01234567"),
    ("STRIPE_KEY={}", BODY),
    ("SECRET_KEY_BASE={}", BODY),
    ('SECRET_KEY = "{}"', "django-insecure-(x!k$9#a"),
    ('{{"password": "{}", "user": "ann"}}', "two words"),
    ('{{\\"password\\":\\"{}\\"}}', "hunter"),
    ('const apiKey: string = "{}";', "abcd-efgh"),
    ('config["client_secret"] = "{}"', "abcdefgh"),
    ("  password: {}\n  port: 5432", "swordfish"),
    ("  token: {}\n", "a1b2c3d4e5f6"),
    ("**Password:** {}", "Tr0ub4dor&3"),
    ("Server=db;User Id=sa;Password={};Pooling=true", "Winter"),
    ("//registry.example.com/:_authToken={}", BODY),
    ("psql --password {} shop", "swordfish"),
    ("tool --api-key={}", "abcdefgh"),
    ("tool --token {}", "a1b2c3d4"),
    ("mysql -u root -p{} shop", "swordfish"),
    ("curl -u ann:{} https://example.com", "swordfish"),
    ("sshpass -p '{}' ssh host", "swordfish"),
    ('curl -H "Authorization: Bearer {}" x', "abc.def"),
    ("Authorization: Basic {}", "YW5uOnB3"),
    ("X-Api-Key: {}", BODY),
    ("Cookie: {}", "session=a1b2c3d4e5; theme=dark"),
    ("The password is {}.", "swordfish"),
    ("the password for the staging database is {} so use that", "hunter2"),
    ("log in with password {} please", "Hunter2!"),
    ("my API key is `{}`", "a1b2c3d4e5"),
    ("Use the token {} for now", BODY),
    ("DB_PASSWORD={}", "xK9(mQ2v;Lp7zRw"),
    ("DB_PASSWORD={}", "{Lp92xQm4Vt7}"),
    ("ROOT_PW={}", "swordfish"),
    ("DEVOPS_PAT={}", BODY.lower()),
    ("postgres://app:{}@db.example.com/app", "Gh7/2kPq9ZxWm"),
    ("app:{}@tcp(db:3306)/shop", "swordfish"),
    ("- name: DB_PASSWORD\n  value: {}", "Winter2031"),
    ('{{"name": "DB_PASSWORD", "value": "{}"}}', "Winter2031"),
    ('"JWT_KEY": "{}"', "5c1b3e9a7d4f6028cb35e1a9d7f42608"),
    ('{{"auth":"{}"}}', "YW5uOlpxN21yVDJ2WGs5MQ=="),
    ("<password>{}</password>", "swordfish"),
    ("| DB_PASSWORD | {} |", "hunter2"),
    ("define('DB_PASSWORD', '{}');", "swordfish"),
    ("CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
    ("CREATE ROLE app PASSWORD '{}';", "swordfish"),
    ("curl https://example.com \\\n  -u ann:{}", "swordfish"),
    ("redis-cli -h db -a {} ping", "swordfish"),
    ("sshpass -p {} ssh -p 2222 host", "swordfish"),
    ("anyclient -u ops -p {} db", "Winter2031"),
    ("echo {} | gh auth login --with-token", "Fake6Badger4xyz"),
    ("aws configure set aws_secret_access_key {}", "If60TiMv83LsPq19Zx/Wm42KbNc75RtYu08Ej+Ha"),
    ("Here's the password:\n```\n{}\n```", "Wt48HwAj61Zg"),
    ("use {} as the admin password", "Winter2031"),
    ("keytool -storepass {} -list", "harbour420"),
    ("requests.get(url, auth=('ann', '{}'))", "Winter2031"),
    ("パスワードは「{}」です", "pickle83"),
    ("Das Passwort ist {}", "hunter2"),
    ("数据库密码是{}，请连接", "swordfish"),
    ("пароль от тестовой базы: {}", "Fake10Mole0"),
    ("APIキーは {} です", BODY),
]
ORDINARY = [
    "commit 97f7c5f22ccb32880907d4243ef9e397998b52a9",
    "session 01a2acc2-320b-71c2-bf2b-518ad57f717d",
    "the key is 01a2acc2-320b-71c2-bf2b-518ad57f717d",
    "/Users/dev/work/task-runner-with-a-long-name-2/src/sk-learn/password_reset.py:12:3",
    "src/auth/token.py:42: error: bad",
    "internal/password:12:3: undefined",
    "token = get_token()",
    "max_tokens=800",
    "MAX_TOKENS=128000",
    "password = request.form['password']",
    'password = os.environ["DB_PASSWORD"]',
    "connect(password=password, token=token2)",
    "connect(password=args.password)",
    "def login(user: str, password: str) -> Token:",
    "password: Optional[str] = None",
    "Password: cfg.Password,",
    "if password == other:",
    "API_KEY=$API_KEY",
    "API_KEY=${{ secrets.API_KEY }}",
    "API_KEY=<your key>",
    "API_KEY=\nDEBUG=1",
    "SORT_KEY=created_at",
    'key = "user_id_2"',
    'token = "identifier"',
    '"password": "Password is required"',
    "Authorization: Bearer $TOKEN",
    'headers["Authorization"] = f"Bearer {token}"',
    "postgres://user:${PASSWORD}@db/shop",
    "http://localhost:8080/users/@ann",
    "ssh://git@github.com/a/b.git",
    "The password is required.",
    "The password is stored in the keychain.",
    "Hash the password to bcrypt.",
    "Decision: hash the password with argon2id, because bcrypt truncates.",
    "The token is refreshed every 15 minutes.",
    "Pass the --password flag to log in.",
    "--- PASS: TestLogin_2 (0.00s)",
    "tests pass: 12345 of them",
    "first pass: parse2tree",
    "PWD=/home/ann/shop",
    "bypass=true compass: north2",
    "KeyError: 'save10'",
    "SyntaxError: Unexpected token '<'",
    "docker run -p 8080:80 --name login web",
    "fetch with credentials: 'include'",
    "Check that the password is strong.",
    "Rename the field password to password_hash2",
    "Set NEXT_PUBLIC_AUTH=clerk on staging",
    "Check out sk-1234-fix-login-redirect",
    '"forgotPassword": "Forgot it?"',
    "npm run login -- -p 3000",
    "Fixed the password reset in 4be1c09",
    "http://localhost:3000/login?next=ann@example.com",
    "cache_key: 5c1b3e9a7d4f6028cb35e1a9d7f42608",
    "password = Argon2PasswordHasher",
    "sha512-" + BODY * 2 + "==",
]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("sentence", ["{}", "é 🙂 use {}, then stop", '"a\\n{}"', "x={}"])
def test_a_provider_key_is_masked_wherever_it_stands(key, sentence):
    assert mask(sentence.format(key)) == sentence.format(MASK)


@pytest.mark.parametrize(("template", "secret"), LABELLED)
def test_a_labelled_secret_is_masked_and_its_label_kept(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_survives(text):
    assert mask(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n"])
@pytest.mark.parametrize("ending", [["-----END RSA PRIVATE KEY-----"], []])
def test_a_private_key_is_masked_even_if_it_was_cut_short(newline, ending):
    block = newline.join(["-----BEGIN RSA " + "PRIVATE KEY-----", BODY * 2, BODY, *ending])
    assert mask(f"before {block}\nand after") == f"before {MASK}\nand after"


PIECES = [*KEYS, *ORDINARY, *(template.format(secret) for template, secret in LABELLED)]


@given(st.lists(st.sampled_from([*PIECES, " ", "\n", "=", '"', "password", ": "]), max_size=8))
def test_masking_again_changes_nothing(pieces):
    masked = mask("".join(pieces))
    assert mask(masked) == masked


def test_no_secret_hides_among_others():
    lines = [template.format(secret) for template, secret in LABELLED]
    assert mask("\n".join(lines + KEYS)) == "\n".join(map(mask, lines + KEYS))


def test_a_long_value_is_masked_to_its_end():
    assert mask(f"SESSION_TOKEN={BODY * 200} next") == f"SESSION_TOKEN={MASK} next"
