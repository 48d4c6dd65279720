"""Seeds, codes and logins, without a browser."""

import json
import random
from urllib.parse import quote, urlencode

import pytest

from webuncertainty import Settings, UsageError
from webuncertainty.core.config.bounds import for_caller
from webuncertainty.core.config.options import Options
from webuncertainty.core.config.start import checked_url
from webuncertainty.core.errors import StepError
from webuncertainty.core.pages.observation import Observation
from webuncertainty.core.secrets.logins import Login, without_login
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.secrets.totp import Totp
from webuncertainty.core.writes.approvals import looks_like_sign_in
from webuncertainty.core.writes.record import Write
from webuncertainty.core.writes.redacted import RedactedRequest

URL = "https://shop.test/"
RFC = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"
RFC_256 = f"{RFC}GEZDGNBVGY3TQOJQGEZA===="


def secrets_with(seed=RFC):
    return Secrets.of(Options(totp=["OTP"]), URL, {"OTP": seed})


@pytest.mark.parametrize(
    ("seed", "code"),
    [
        (RFC, "081804"),
        (" gezd gnbv gy3t qojq-gezd gnbv gy3t qojq\n", "081804"),
        (f"otpauth://totp/Shop%20A:me?issuer=Shop+B&secret={RFC.lower()}&digits=8", "07081804"),
        (f"OTPAUTH://TOTP/me?Secret={quote(RFC_256)}&algorithm=sha256&digits=8&period=30", "68084774"),
        ("JBSWY3DPEHPK3PXP", "071271"),  # 80 bits
    ],
)
def test_a_seed_as_sites_show_it_gives_the_codes_of_the_standard(clock, seed, code):
    clock.now = 1111111109
    assert secrets_with(seed).reveal("{{OTP}}", URL) == code


@pytest.mark.parametrize(
    ("seed", "cause"),
    [
        ("hunter2-1890-hunter2", "nor base32"),
        (RFC[:10], "10 characters"),
        (RFC[:17], "17 characters"),
        (f"otpauth://hotp/me?secret={RFC}&counter=1", "time-based"),
        ("otpauth://totp/me?issuer=Shop", "with a secret"),
        (f"otpauth://totp/me?secret={RFC}&digits=six", "digits"),
        (f"otpauth://totp/me?secret={RFC}&period=0", "period"),
        (f"otpauth://totp/me?secret={RFC}&algorithm=MD5", "algorithm"),
    ],
)
def test_a_bad_seed_is_refused_with_its_cause_and_without_its_text(seed, cause):
    with pytest.raises(UsageError, match=f"--totp OTP: .*{cause}") as caught:
        secrets_with(seed)
    assert seed not in str(caught.value) and RFC[:10] not in str(caught.value)


def test_a_seed_is_never_typed_or_shown():
    secrets = secrets_with()
    assert secrets.scrub(f"secret={RFC} or gezd gnbv gy3t qojq gezd gnbv gy3t qojq") == "secret=(hidden) or (hidden)"
    with pytest.raises(StepError, match=r"only be used on shop\.test"):
        secrets.reveal("{{OTP}}", "https://other.test/")
    with pytest.raises(UsageError, match="both"):
        Secrets.of(Options(totp=["OTP"], secret=["OTP"]), URL, {"OTP": RFC})
    with pytest.raises(UsageError, match=r"^--totp: that environment variable is not set"):
        Secrets.of(Options(totp=[RFC]), URL, {})


def test_a_code_is_scrubbed_however_it_is_sent(clock):
    seeded = random.Random(0)
    for _ in range(60):
        clock.now, secrets = seeded.randrange(2**31), secrets_with()
        code = secrets.reveal("{{OTP}}", URL)
        parts = seeded.choice([[code], list(code), [code[:3], code[3:]]])
        fields = {f"code[{place}]": part for place, part in enumerate(parts)}
        multipart = "".join(f'--x\r\nContent-Disposition: form-data; name="c"\r\n\r\n{part}\r\n' for part in parts)
        assert secrets.scrub(urlencode(fields | {"to": "x"})) == "code%5B0%5D={{OTP}}&to=x"
        assert json.loads(secrets.scrub(json.dumps(fields))) == {"code[0]": "{{OTP}}"}
        assert json.loads(secrets.scrub(json.dumps(parts))) == ["{{OTP}}"]
        assert secrets.scrub(multipart) == '--x\r\nContent-Disposition: form-data; name="c"\r\n\r\n{{OTP}}\r\n'
        assert secrets.scrub(f"Wrong: {' '.join(parts)}; {int(code)} too") == "Wrong: {{OTP}}; {{OTP}} too"


def test_a_code_that_is_about_to_expire_or_was_sent_is_waited_out(clock):
    clock.now, totp = 3000 + 24, Totp(RFC)
    assert totp.seconds_to_wait() == 0
    clock.now = 3000 + 26
    assert totp.seconds_to_wait() == pytest.approx(4, abs=0.1)
    clock.now = 3030 + 2
    totp.note_sent(totp.current())
    assert Totp(RFC.lower()).seconds_to_wait() == pytest.approx(28, abs=0.1)
    assert Totp(RFC[::-1]).seconds_to_wait() == 0


@pytest.mark.parametrize(
    ("button", "path", "entered", "after_sign_in", "signs_in"),
    [
        ("Verify", "user/two_factor", {"Code": "{{OTP}}"}, True, True),
        ("Continue", "login/code", {"Code": "{{OTP}}"}, False, True),
        ("Verify", "payments/otp", {"Code": "{{OTP}}"}, False, False),
        ("Pay", "payments", {"Code": "{{OTP}}", "Amount": "20"}, True, False),
        ("Verify", "user/two_factor", {"Code": "123456"}, True, False),
    ],
)
def test_a_code_is_taken_for_a_sign_in_by_its_name_or_its_place(button, path, entered, after_sign_in, signs_in):
    page, request = Observation(f"{URL}step", "", []), RedactedRequest(method="POST", url=URL + path)
    write = Write(action=f'click button "{button}"', page=page.url, requests=[request], changes=entered)
    earlier = Write(sign_in=after_sign_in, landed=page.url)
    assert looks_like_sign_in(write, page, secrets_with().codes, earlier) is signs_in


def test_any_password_comes_out_of_a_url():
    seeded = random.Random(0)
    for _ in range(200):
        password = "".join(seeded.choices("ab1 :@/?#%&\\é+", k=seeded.randint(1, 12)))
        url = checked_url(f"https://me%40x:{quote(password, safe=':@')}@Shop.test/a@b?to=http://c:d@e", [])
        assert Login.in_url(url) == Login("https://shop.test:443", "me@x", password)
        assert without_login(url) == "https://Shop.test/a@b?to=http://c:d@e"


@pytest.mark.parametrize("url", ["me:hunter2@shop.test", "https://me:hunter/2@shop.test", "ftp://me:hunter2@shop.test"])
def test_a_wrong_url_is_refused_without_its_password(url):
    with pytest.raises(UsageError, match=r"@shop\.test") as caught:
        checked_url(url, [])
    assert "hunter" not in str(caught.value)


def test_a_login_is_for_one_origin():
    secrets = Secrets.of(Options(basic_auth=["A", "B@http://wiki.test"]), URL, {"A": "a:admin", "B": "b:x:y"})
    names = {"https://shop.test/x": "a", "http://wiki.test/": "b", "https://wiki.test/": "b"}
    others = ["http://shop.test/", "http://shop.test:443/", "https://shop.test:8443/", "https://www.shop.test/"]
    assert {url: secrets.login_for(url).username for url in names} == names
    assert not any(map(secrets.login_for, others))
    assert secrets.scrub("a:admin opens /admin/ as YTphZG1pbg") == "(hidden) opens /admin/ as (hidden)"
    with pytest.raises(UsageError, match="USER:PASSWORD"):
        Secrets.of(Options(basic_auth=["A"]), URL, {"A": "password"})


@pytest.mark.parametrize("own", ["secret", "totp", "basic_auth"])
@pytest.mark.parametrize("asked", ["secret", "totp", "basic_auth"])
def test_a_caller_cannot_send_the_owners_variable_elsewhere(own, asked):
    with pytest.raises(UsageError, match="owner has set"):
        for_caller(Settings(**{own: ["KEY@shop.test"]}), {asked: ["KEY@other.test"]})
