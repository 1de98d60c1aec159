"""Both kinds of masking error, and speed: `python -m tests.benchmarks.secrets [FOLDER]`.

Misses are counted on made-up values in the shapes below, which the masker was not built from: add
to them, but do not mend the masker by them. False alarms are counted in the prompts and replies of
a folder of transcripts that hold no secrets, and each is printed to be read.
"""

import argparse
import lzma
import random
import string
import tempfile
import time
from pathlib import Path

from tokenmizer_lsp.assistants.registry import reader_for
from tokenmizer_lsp.base.events import Plan, Prompt, Prose
from tokenmizer_lsp.base.secrets import MASK, mask

PASSWORD_SHAPES = [
    "mail.smtp.password: %s",
    "ARG ADMIN_PASSWORD=%s",
    "set -x PGPASSWORD %s",
    "db.example.com:5432:shop:app:%s",
    '<property name="connection.password">%s</property>',
    '<input type="password" value="%s">',
    'resource "db" "main" {\n  master_password = "%s"\n}',
    "ansible-playbook site.yml -e ansible_become_pass=%s",
    "docker run -e MYSQL_ROOT_PASSWORD=%s mysql",
    "CREATE LOGIN app WITH PASSWORD = N'%s';",
    "AUTH %s",
    "Host=db;Username=app;Pwd=%s;",
    "mongodb+srv://ops:%s@cluster0.example.com/shop",
    "net use Z: \\\\files\\share /user:ann %s",
    "nmcli dev wifi connect Office password %s",
    "gpg --batch --passphrase %s -d backup.gpg",
    "wget --user ann --password=%s https://example.com",
    "echo 'ann:%s' | sudo chpasswd",
    "psycopg2.connect(host='db', password='%s')",
    'DriverManager.getConnection(url, "app", "%s");',
    "cy.get('[name=password]').type('%s')",
    'const char* WIFI_PASS = "%s";',
    "username admin\npassword %s",
    "you can log in with ann@example.com and %s",
    "the test account's password should be %s",
    "reset my password, the new one is %s",
    "| ann | %s | (password) |",
    "mon mot de passe c'est %s",
    "usa la contraseña %s para entrar",
    "La password del database è %s",
    "Mein Kennwort lautet: %s",
    "Lösenordet är %s",
    "Heslo k databázi je %s",
    "DBのパスワード: %s",
    "관리자 비밀번호: %s",
    "账号 admin 密码 %s",
    "Новый пароль от сервера %s",
    "Kata sandi saya adalah %s",
]
KEY_SHAPES = [
    "MEILI_MASTER_KEY=%s",
    'curl -H "X-Auth-Token: %s" https://api.example.com',
    "http GET example.com/v1 apikey:%s",
    "https://maps.example.com/tiles?access_token=%s&z=3",
    "https://bucket.example.com/a?X-Amz-Signature=%s",
    "SharedAccessKeyName=root;SharedAccessKey=%s",
    'stripe.api_key = "%s"',
    'new Client({ apiKey: process.env.KEY || "%s" })',
    "os.getenv('SECRET_KEY', '%s')",
    "client-key-data: %s",
    "ngrok config add-authtoken %s",
    "flyctl secrets set SESSION_SECRET=%s",
    "cargo login %s",
    "PrivateKey = %s",
    "- **Webhook secret**: %s",
    "I generated a new token, %s, use that",
    "API key (staging)\n\n%s",
    "use %s for the api key",
    "Mein Zugangstoken ist %s",
    "Le jeton d'accès est %s",
    "A chave da API é %s",
    "Ключ API: %s",
    "我的 API key 是 %s",
    "API 키는 %s 입니다",
]


def drawn(chance, alphabet, length):
    return "".join(chance.choices(alphabet, k=length))


def passwords(chance):
    word = chance.choice(["harbour", "pickle", "meadow", "lantern", "biscuit", "falcon"])
    return {
        "generated password": drawn(chance, string.ascii_letters + string.digits, 16),
        "generated, with symbols": drawn(
            chance, string.ascii_letters + string.digits + "!#*_-", 16
        ),
        "word, digits and symbol": f"{word.title()}{chance.randrange(10, 2030)}!",
        "word and digits": f"{word}{chance.randrange(10, 999)}",
        "plain words": word + chance.choice(["stone", "river", "lamp"]),
    }


def keys(chance):
    return {
        "hexadecimal key": drawn(chance, "0123456789abcdef", 32),
        "base64 key": drawn(chance, string.ascii_letters + string.digits + "+/", 43) + "=",
        "alphanumeric key": drawn(chance, string.ascii_letters + string.digits, 32),
    }


def report_misses(shows_shapes):
    chance = random.Random(0)
    found = {}
    for shapes, values in ((PASSWORD_SHAPES, passwords), (KEY_SHAPES, keys)):
        for shape in shapes * 10:
            for kind, value in values(chance).items():
                masked = mask(shape % value)
                leaks = any(value[at : at + 6] in masked for at in range(len(value) - 5))
                found.setdefault(kind, []).append(shape if leaks else "")
    for kind, shapes in found.items():
        print(f"{kind}: {sum(map(bool, shapes))} of {len(shapes)} get through")
        if shows_shapes:
            print(*(f"    {shape!r}\n" for shape in set(shapes) if shape), sep="", end="")


def messages(folder):
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted([*folder.rglob("*.jsonl"), *folder.rglob("*.jsonl.xz")]):
            if path.suffix == ".xz":
                packed, path = path, Path(scratch, path.stem)
                path.write_bytes(lzma.decompress(packed.read_bytes()))
            for batch in reader_for(path).read(path, {}, lambda _: True):
                bodies = (event.body for event in batch.events)
                yield from (body.text for body in bodies if isinstance(body, Prompt | Prose | Plan))


def report_false_alarms(folder):
    texts = [text for text in messages(folder) if MASK not in text]
    start = time.process_time()
    masked = [mask(text) for text in texts]
    seconds = time.process_time() - start
    changed = [(text, after) for text, after in zip(texts, masked, strict=True) if text != after]
    for text, after in changed:
        print(f"    {text[max(0, after.index(MASK) - 50) :][:100]!r}")
    megabytes = sum(map(len, texts)) / 1e6
    print(f"{len(changed)} of {len(texts)} messages are changed; {megabytes / seconds:.0f} MB/s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--shapes", action="store_true", help="list the shapes that leak")
    given = parser.parse_args()
    report_misses(given.shapes)
    if given.folder:
        report_false_alarms(given.folder)
