# ruff: noqa: RUF001
"""All that the write path concludes from a name, a word or a shape.

A guess may hold a request, hide a value, raise a doubt or suggest a pattern. It never lets a request out, so a word
that is missing here costs a precaution, and a wrong one costs a question.
"""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from urllib.parse import parse_qsl, unquote, urlsplit

from ..hosts import same_site
from ..pages.site_map import ANY, url_pattern
from ..text import TOKEN_NAME


def _named(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# Fields to hide, and to overlook when a request is taken for a repeat.
PASSWORD = _named(r"passw|pwd|(?<![a-z])pass(?![a-z])|secret|cookie|session|api_?key")
TRY_COUNTER = _named(r"(?:^|[._-])(?:attempts?|retry|retries|try|tries)(?:_?(?:count|number))?$")
_NONCE = _named(
    r"csrf|xsrf|sesskey|(?<![a-z])nonce|wpnonce|(?-i:Nonce)|idempotency|viewstate|eventvalidation|honeypot_?time"
    r"|form_?(?:key|token|build_?id)|(?:authenticity|verification|edit|captcha)_?token|(?:captcha|turnstile)-response"
    r"|(?:^|[.\[])_token\]?$"
)
_CREDENTIAL = _named(r"(?:token|signature)(?![a-z])|^(?:sid|jsessionid|phpsessid)$")
_SURE_CREDENTIAL = _named(r"(?:access|auth|refresh|bearer|api)_?token")
OPAQUE = re.compile(r"(?=.*[\d+/=_-])\S{8,}|\S{16,}")

# Fields that tell the operations at one endpoint apart. In the second, a corrected `payment_method` or `type` does not.
OPERATION_FIELD = _named(
    r"(?:^|[._@$\[-]|(?-i:(?<=[a-z])(?=[A-Z])))(?:(?:action|op|operation|method|cmd|command|type|event|do|mode|intent"
    r"|verb|submit|fn|function|procedure|sha256hash)(?:_?name)?|(?:query|doc|document|operation)_?id|eventtarget)\]?$"
)
OPERATION_NAME = _named(
    r"(?:\d+\.)?[_@]?(?:action(?:[-_:.].+)?|op|operation(?:_?name)?|method|cmd|command|do|intent|submit|commit)"
)
HANDLER = _named(
    r"(?:params\.)?(?:fn|func|function|handler|callback|output|target|trigger|service|route|endpoint|task|model|method)"
    r"(?:_?(?:name|id|index))?|[acfm]|act|controller|module|step"
)

# What an approval is checked for, and what is suggested to the user.
_CURRENCY = r"[$€£¥₹₽₩₪₺]|\b(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY)\b"
MONEY = re.compile(rf"(?:{_CURRENCY})\s?\d(?:[\d.,']*\d)?|\d(?:[\d.,']*\d)?\s?(?:{_CURRENCY})")
# Any other hidden number that differs from one row of an `each` to the next is put to the model or the user.
BOOKKEEPING = re.compile(r"(?:(?i:(?:^|[\W_])(?:id|version|rev|revision|position|count))|Id|Version)\]?$")
AMOUNT_NAME = _named(r"price|amount|total|cost|fee|rate|sum|qty|quantity|balance|discount")
SIGN_IN = _named(r"(log|sign)[\s_-]?(in|on)(?![a-z])|authenticate|anmelden|connexion|iniciar|登录|ログイン")
KEEPS_SESSION = _named(r"/[\w-]*(?:refresh|renew|keep[_-]?alive|heartbeat|(?<![a-z])ping)[\w-]*(?:\.php|/|$)")
READING_PATH = _named(r"(?:search|query|list|lookup|suggest|autocomplete|count)(?:[-_]\w+)?/?$")
NOT_SENT = _named(r"search|filter|find|confirm|repeat|retype|again")  # fields whose text need not be in the request

# Signs that a write has failed.
ENDS_SESSION = _named(
    r"(log|sign)[\s_-]?(out|off|up)|regist|passw|activat|abmelden|(creat|delet|clos)\w*[\s_/-](\w+ )?account"
    r"|account\w*/(creat|delet|clos)"
)

_TELEMETRY = "track|tracking|analytics|telemetry|beacon|pixel|rum|pageview"
_OWN_TELEMETRY = _named(rf"/(?:{_TELEMETRY})(?:\.\w+)?/?$|/(?:analytics|telemetry)/")
_FOREIGN_TELEMETRY = _named(
    rf"(?<![a-z])(?:{_TELEMETRY}|tracker|collect|hits?|stats|metrics|logs?|events?|envelope|ingest|segment|sentry|ping"
    r"|doubleclick|mixpanel|amplitude|hotjar|datadoghq|nr-data|clarity|posthog|plausible|matomo|fullstory)(?![a-z])"
)


def is_nonce(name: str, value: str) -> bool:
    """Returns whether a field is named like one that differs between two sendings of one write.

    Names such as `request_id` and `timestamp` are left out, since they may be all that tells two writes apart.
    """
    return bool(_NONCE.search(name)) or (name == "_" and value.isdecimal())  # jQuery's cache buster


def is_token(name: str, value: str) -> bool:
    """Returns whether a field holds a nonce or a credential, which is never shown. `token=ETH` is neither."""
    opaque = _CREDENTIAL.search(name) and OPAQUE.fullmatch(value)
    return bool(is_nonce(name, value) or opaque or _SURE_CREDENTIAL.search(name))


def looks_like_money(name: str, value: str) -> bool:
    """Returns whether a field holds a number that is named like an amount, or has a currency or two decimals."""
    is_named = AMOUNT_NAME.search(name) and re.fullmatch(r"-?\d[\d.,' ]*", value)
    return bool(is_named or MONEY.fullmatch(value) or re.fullmatch(r"-?\d[\d.,' ]*[.,]\d\d", value))


@lru_cache(maxsize=4096)  # Each verdict asks it of every earlier write.
def is_telemetry(url: str, page_url: str) -> bool:
    """Returns whether a URL is named like tracking. On the page's own site, `/events` may well be its calendar."""
    pattern = _OWN_TELEMETRY if same_site(url, page_url) else _FOREIGN_TELEMETRY
    return bool(pattern.search(url.partition("?")[0]))


# Commands: the links, controls and GETs that may change a site. The gate holds them, and `learn` leaves them alone.


def words_of(text: str) -> str:
    """Returns the text as lower-case words without accents, so that `signOut`, `sign_out` and `Sign out` are equal."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])", " ", text)
    bare = re.sub("[\u0300-\u036f\u00ad\u200b-\u200d]", "", unicodedata.normalize("NFKD", apart.casefold()))
    return " ".join(re.findall(r"(?:[^\W_]|[\u0900-\u0e7f])+", unicodedata.normalize("NFC", bare).replace("ı", "i")))


def any_of(whole: str, stems: str = "", anywhere: str = "") -> re.Pattern[str]:
    """Returns an expression for whole words, for the starts of words, and for scripts that have no spaces.

    In each list, `_` stands for a space that may be missing.
    """

    def listed(words: str) -> str:
        return "|".join(" ?".join(map(words_of, each.split("_"))) for each in words.split()) or "(?!)"

    return re.compile(rf"\b(?:{listed(whole)})\b|\b(?:{listed(stems)})|{listed(anywhere)}")


ENDS_OR_DESTROYS = any_of(
    "log_out log_off sign_out sign_off log_me_out sign_me_out end_session slo exit quit leave disconnect unlink del rm "
    "drop erase purge wipe trash discard clear empty flush reset cancel revoke deactivate disable terminate kill ban "
    "retire uninstall shut_down restart reboot impersonate masquerade hijack sudo switch_user switch_account "
    "login_as log_in_as sign_in_as opt_out forget prune truncate "
    "salir sair esci quitter vider leeren sil usuń slet slett radera ta_bort poista wis xóa hapus keluar выход выйти "
    "вийти cerrar_sesión cerrar_la_sesión terminar_sessão encerrar_sessão logga_ut logg_ut log_ud kirjaudu_ulos "
    "đăng_xuất oturumu_kapat darse_de_baja",
    "delet remov destroy unsubscri "
    "abmeld auslogg lösch loesch entfern widerruf kündig stornier zurücksetz deaktivier abbestell "
    "déconne supprim effac retirer annul désabonn désinscri désactiv révoq réinitialis "
    "desconect elimin borrar quitar cancelar vaciar desactivar desativar excluir apagar disconnett cancell rimuov "
    "uitlog afmeld verwijder wyloguj odhlás smazat odstran kijelentkez törl deconect șterge çıkış kaldır "
    "удал отмен отпис очист видал αποσύνδεσ διαγραφ",
    "logout logoff signout delete 退出 注销 註銷 登出 删除 刪除 移除 清空 取消 ログアウト サインアウト 削除 退会 解除 "
    "로그아웃 삭제 탈퇴 خروج حذف התנתק מחק ออกจากระบบ लॉग_आउट हटाएं",
)
CHANGES = any_of(
    "save submit send resend apply confirm yes ok okay accept agree approve reject decline deny archive unarchive "
    "restore revert undo rollback publish unpublish enable activate toggle set unset mark star unstar like unlike "
    "dislike vote upvote downvote follow unfollow watch unwatch subscribe join enroll enrol rsvp pin unpin lock unlock "
    "close reopen resolve complete finish done assign unassign merge move copy clone duplicate fork buy pay purchase "
    "checkout check_out check_in reorder place_order order_now book_now reserve claim redeem refund withdraw transfer "
    "run rerun retry start stop pause resume execute exec trigger sync rebuild reindex install upgrade generate "
    "regenerate rotate renew invite verify acknowledge ack dismiss snooze hide flag block unblock suspend mute unmute "
    "favorite favourite fav bookmark update change rename make increment decrement increase decrease promote demote "
    "switch authorize connect grant add_to ja oui sí sim да",
    "speicher bestätig hinzufüg kaufen bestellen absenden senden abonnier genehmig archivier aktivier markier "
    "enregistr confirmer ajout achet commander envoy valider approuv activer archiver guardar confirmar añad agregar "
    "comprar enviar aprobar activar archivar salva adicionar aggiung conferm acquist invia opslaan toevoeg bevestig "
    "zapisz dodaj potwierd kaydet ekle сохран добав подтверд купи отправ подпис",
    "保存 提交 确认 確認 添加 加入 购买 購入 收藏 关注 追加 送信 저장 추가 구매 حفظ إضافة",
)
CREATES = any_of("add create insert")
SEARCHES = any_of(
    "q s query keyword keywords term find lookup filter", "search such recherch busca pesquis cerca zoek szukaj поиск",
    "搜索 検索 검색 بحث",
)  # fmt: skip
READS = any_of(
    "list fetch get load read view show details preview suggest suggestions autocomplete typeahead count sort page "
    "per_page next previous prev more results render"
)
# A site often stores these for the account as soon as an address names one.
PREFERENCE = any_of(
    "lang language locale hl setlang setlanguage theme skin style layout density whitespace currency timezone tz"
)
LONGEST_COMMAND = 5  # words. A longer name or part of a path is a title, in which only the first word counts.
DESTROYS = "it is named like logout or delete"
HAS_TOKEN = "its address has a token, as only a write needs"
_ASSET = _named(r"\.(?:m?js|css|map|wasm|png|jpe?g|gif|svg|webp|avif|ico|woff2?|[ot]tf|eot|webmanifest)$")
FILE = _named(
    r"\.(?:zip|t?gz|bz2|xz|7z|rar|tar|bundle|iso|dmg|exe|msi|deb|rpm|apk|pdf|docx?|xlsx?|pptx?|od[tsp]|mp[34]|mov|rss"
    r"|atom|ics|patch|diff)$"
)
_ADDRESS = _named(r"/|https?:|%2f")
_SIGNED = _named(r"^(?:key|sig|hash|auth|code)$")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{10,}|(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[\w+/=-]{16,}")
_POSITION = _named(r"id$|cursor|page|after|before|next|continu|^(?:_|ts|timestamp)$")  # It says where to read.


def ends_or_destroys(name: str) -> bool:
    """Returns whether a control is named like logout or delete."""
    return bool(ENDS_OR_DESTROYS.search(words_of(name)))


def is_command(name: str) -> bool:
    """Returns whether a name tells the site to do something, as "Save" and "Add to wish list" do."""
    said = words_of(name)
    found = (CHANGES.search if len(said.split()) <= LONGEST_COMMAND else CHANGES.match)(said)
    return bool(found or re.match(r"add .* to\b", said))


def may_write(name: str) -> bool:
    return ends_or_destroys(name) or is_command(name) or bool(CREATES.search(words_of(name)))


def asks_to_read(name: str) -> bool:
    said = words_of(name)
    return bool(SEARCHES.search(said) or READS.search(said)) and not may_write(name)


def names_preference(name: str) -> bool:
    return bool(PREFERENCE.fullmatch(words_of(name)))


def is_asset(url: str) -> bool:
    parts = urlsplit(url)
    return bool(_ASSET.search(parts.path)) and not may_write(parts.query)


def named_risk(url: str, typed: Collection[str] = ()) -> str:
    """Returns what in an address's words says that it may change state, or "". Text that was `typed` says nothing."""
    parts = urlsplit(url)
    route, _, route_query = parts.fragment.partition("?") if parts.fragment.startswith(("/", "!")) else ("", "", "")
    segments = [unquote(each) for each in f"{parts.path}/{route}".split("/") if each]
    fields = parse_qsl(f"{parts.query}&{route_query}", keep_blank_values=True)
    # What is searched for, and the address to return to, are not what is asked of the site.
    values = [value for name, value in fields if not (SEARCHES.fullmatch(words_of(name)) or _ADDRESS.match(value))]
    names = [name for name, value in fields if (value or len(fields) == 1) and not SEARCHES.search(words_of(name))]
    said = [each for each in (*segments, *names, *values) if each not in typed]
    if any(map(ends_or_destroys, said)):
        return "its address is named like logout or delete"
    if any(map(is_command, said)) and not _opens_form(url):
        return "its address is named like a command"
    if any(CREATES.match(words_of(each)) for each in said) and not _opens_form(url):
        return "its address adds a record"
    return ""


def address_risk(url: str, typed: Collection[str] = ()) -> str:
    """Returns why going to an address may change state, or "". A page's own requests need only pass `named_risk`."""
    parts = urlsplit(url)
    fields = [(name, value) for name, value in parse_qsl(parts.query) if value not in typed]
    for name, value in fields:
        like_a_token = TOKEN_NAME.search(name) or (_SIGNED.match(name) and len(value) > 1) or _RANDOM.fullmatch(value)
        # A file's token is the leave to read it.
        if (like_a_token and not _POSITION.search(name) and not FILE.search(parts.path)) or _NONCE.search(name):
            return HAS_TOKEN
    if any(map(names_preference, (*dict(fields), *parts.path.split("/")[:-1]))):
        return "its address sets a preference"
    return named_risk(url, typed)


def name_risk(name: str, url: str) -> str:
    """Returns what in a link's name says that following it may change state, or ""."""
    if ends_or_destroys(name):
        return DESTROYS
    commands = (is_command(name) or CREATES.match(words_of(name))) and not _opens_form(url)
    return "it is named like a command" if commands and not READS.match(words_of(name)) else ""


def _opens_form(url: str) -> bool:
    """Returns whether the address is like `/roles/new`, or like `/addresses/add/`, which names no record to add."""
    segments = [each for each in url_pattern(url).split("/") if each]
    last = words_of(segments[-1].partition(".")[0]) if segments else ""
    is_bare = len(segments) > 1 and ANY not in segments and not urlsplit(url).query
    return last.split()[-1:] == ["new"] or (is_bare and bool(CREATES.fullmatch(last)))


def link_kind(url: str) -> str:
    """Returns what links to the same operation on other records share: host, path, and the query's names."""
    parts = urlsplit(url)
    fields = {
        f"{name}={value}" if OPERATION_FIELD.search(name) or HANDLER.fullmatch(name) else name
        for name, value in parse_qsl(parts.query)
    }
    fields |= {each for each in parts.query.split("&") if each.isalpha()}
    # In /issue3 and /wipe3, only the number varies.
    apart = re.sub(r"(/[A-Za-z]{3,})\d+(?=/|$)", r"\1/0", parts.path)
    path = url_pattern(parts._replace(path=apart).geturl(), slug_words=LONGEST_COMMAND)
    return f"{parts.netloc.rpartition('@')[2]}{path}" + (f"?{'&'.join(sorted(fields))}" if fields else "")
