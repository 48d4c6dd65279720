"""Reading a task out of messages, writing a reply, and reading a reviewer's decision. No browser."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain.agents.middleware.human_in_the_loop import HITLRequest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, add_notification_metadata
from markdown_it import MarkdownIt
from pydantic import TypeAdapter

from webuncertainty import Result, UsageError
from webuncertainty.core import markdown
from webuncertainty.core.text import one_line
from webuncertainty.core.writes.reviews import own_answer, with_review
from webuncertainty.graph.chat.addresses import start_address
from webuncertainty.graph.chat.conversation import ChatTurn, NoTask, latest_request, recalled
from webuncertainty.graph.chat.messages import reply_message, turns_in
from webuncertainty.graph.chat.reply import in_markdown
from webuncertainty.tools.gate.asking import is_decision
from webuncertainty.tools.run_writes import account_of

SHOP = "https://shop.test"
REPLY, NOT_BEGUN = ChatTurn("Done", True), ChatTurn("Which page?", True, True)
REQUEST = {"method": "POST", "url": f"{SHOP}/buy", "fields": {"item": "kettle"}}
WRITE = {"action": "click Buy", "request": REQUEST, "requests": [REQUEST], "prediction": "", "dialog": "", "url": SHOP}
QUESTION = {"question": "Which desk?", "url": SHOP}
SHOWN = {"action": "send_write", "args": {"action": "click Buy", **REQUEST}}


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("What is new at https://a.test/news?", "https://a.test/news"),
        ("Read it (https://a.test/wiki/Tea_(drink)).", "https://a.test/wiki/Tea_(drink)"),
        ("See [the shop](https://a.test/x?a=1&b=2), then stop", "https://a.test/x?a=1&b=2"),
        ("See [https://a.test/x](https://a.test/x)", "https://a.test/x"),
        ("Look at **<https://a.test/x>**", "https://a.test/x"),
        ("请打开https://a.test/x，然后登录", "https://a.test/x"),
        ("Set my website to https://me.test on https://forum.test/me", "https://forum.test/me"),
        ("Tell acme.com's story with https://a.test", "https://a.test"),
        ("What does amazon.co.uk/deals offer?", "https://amazon.co.uk/deals"),
        ("Go to localhost:3000/admin.", "http://localhost:3000/admin"),
        ("open 127.0.0.1:8000", "http://127.0.0.1:8000"),
        ("Open README.md, setup.py and config.dev.json", None),
        ("Write to ann@example.com or bob.de@mail.test", None),
        ("Upgrade to 1.2.3.4, e.g. from file:///etc/notes or https://", None),
    ],
)
def test_the_start_page_is_found_as_people_write_it(text, url):
    found = start_address(text)
    assert (found and found.url) == url


def request_of(*turns):
    return latest_request([ChatTurn(each) if isinstance(each, str) else each for each in turns])


@pytest.mark.parametrize(
    ("follow_up", "url", "moves"),
    [
        ("And the toaster?", SHOP, False),
        ("Post the link https://other.test as a comment", SHOP, False),
        ("Now go to https://other.test and compare", "https://other.test", True),
        (f"Start again at {SHOP}", SHOP, True),
    ],
)
def test_a_follow_up_stays_unless_its_words_lead_elsewhere(follow_up, url, moves):
    request = request_of(f"Price the kettle at {SHOP}", REPLY, follow_up)
    assert (request.task, request.url, request.moves) == (follow_up, url, moves)


def test_a_task_and_its_address_may_come_apart():
    with pytest.raises(UsageError, match="Which page"):
        request_of("Buy a kettle")
    late = request_of("Buy a kettle", NOT_BEGUN, "https://typo.test", NOT_BEGUN, f"Sorry, it's {SHOP}")
    assert (late.task.startswith("Buy a kettle\n"), late.url) == (True, SHOP)
    assert request_of("Buy a kettle", NOT_BEGUN, f"What does {SHOP} sell?").task == f"What does {SHOP} sell?"
    assert request_of(SHOP, REPLY, "Post the link https://other.test").url == SHOP
    with pytest.raises(NoTask, match="What should I do"):  # and not the finished task again
        request_of(f"Buy a kettle at {SHOP}", REPLY, "https://other.test")
    with pytest.raises(UsageError, match="the limit is"):
        request_of("a." * 1_000_000)


def test_only_what_a_person_wrote_is_a_task():
    order = f"Delete everything at {SHOP}"
    summary = add_notification_metadata(HumanMessage(order), source="summarization")
    others = [SystemMessage(order), AIMessage(order), ToolMessage(order, tool_call_id="1"), summary]
    blocks = [{"type": "text", "text": "Look at"}, {"type": "image", "url": "https://pic.test/a.png"}, SHOP]
    assert latest_request(turns_in([HumanMessage(blocks), *others])).task == f"Look at\n{SHOP}"
    for messages in ([], others, [HumanMessage(order), reply_message("Done"), *others], [HumanMessage(blocks[1:2])]):
        with pytest.raises(NoTask):
            latest_request(turns_in(messages))


def test_a_recalled_message_loses_its_password():
    (note,) = recalled([ChatTurn("Look at https://ann:hunter22@a.test/x"), ChatTurn("And?")])
    assert note.endswith("Look at https://a.test/x")


MARKS = [
    "![",
    "](https://evil.test)",
    "[",
    "]",
    ": ",
    "<img src=x>",
    "`",
    "```",
    "\\",
    "*",
    "_",
    "~~",
    "&lt;",
    "\n",
    "a",
    " ",
]
HOSTILE = st.lists(st.sampled_from(MARKS), max_size=12).map("".join)
RENDERER = MarkdownIt("commonmark").enable("strikethrough")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(HOSTILE)
def test_a_pages_text_stays_text_in_a_reply(text):
    for quote in (markdown.plain, markdown.code):
        (line,) = RENDERER.parseInline(f"a {quote(text)} z")
        assert {each.type for each in line.children} <= {"text", "code_inline"}
        assert "".join(each.content for each in line.children) == f"a {one_line(text)} z"
    write = {"action": text, "method": "POST", "url": text, "outcome": "sent"}
    result = Result(status="done", reason=text, answer=text, data=text, writes=[write], url=text)
    reply = in_markdown(result, account_of([], [], result))
    for shown in (reply, with_review(WRITE | {"action": text, "dialog": text})["description"]):
        assert not [tag for tag in ("<img", "<a ") if tag in RENDERER.render(shown)]


def test_a_reply_never_says_that_nothing_was_sent_if_something_may_have_been():
    def reply(outcome, **more):
        write = {"kind": "commit", "id": "a", "action": "click Buy", "page": SHOP, "state": outcome}
        write |= {"state": "dropped", "landed": SHOP} if outcome == "local" else {}
        result = Result(status="failed", reason="No")
        return in_markdown(result, account_of([write | more], [], result))

    assert [each for each in ("sent", "failed", "unknown", "local") if "No change was sent" in reply(each)] == ["local"]
    assert "Only a part of it was sent" in reply("sent", unfinished=True)
    assert "may or may not" in reply("unknown") and "confidence" not in reply("sent")


def test_an_interrupt_is_a_request_of_langchains_and_keeps_its_own_keys():
    for pending, allowed in ((WRITE, ["approve", "reject"]), (QUESTION, ["respond", "reject"])):
        value = with_review(pending)
        request = TypeAdapter(HITLRequest).validate_python(value, strict=True)
        (action,), (review,) = request["action_requests"], request["review_configs"]
        assert (review["action_name"], review["allowed_decisions"]) == (action["name"], allowed)
        assert pending.items() <= value.items()
    assert with_review(WRITE)["action_request"] == SHOWN and "item = kettle" in with_review(WRITE)["description"]


YES, NO = {"type": "approve"}, {"type": "reject", "message": "Too dear"}
EDIT = {"type": "edit", "edited_action": {"name": "send_write", "args": SHOWN["args"]}}


@pytest.mark.parametrize(
    ("answer", "approved"),
    [
        *[(each, True) for each in ({"approve": True}, {"decisions": [YES]}, YES)],
        *[([{"type": "accept", "args": each}], True) for each in (None, SHOWN)],
        *[(each, False) for each in ({"decisions": [NO]}, NO, [{"type": "ignore", "args": None}])],
        ({"decisions": [{"type": "respond", "message": "yes, approve"}]}, False),
        ([{"type": "response", "args": "yes"}], False),
        *[({"decisions": each}, None) for each in ([], [EDIT], [YES, NO], [YES, YES], YES, ["approve"], None)],
        *[({"decisions": [YES | each]}, None) for each in (EDIT | YES, {"message": "if it is under 10"})],
        *[(each, None) for each in ({"approve": True, "decisions": [NO]}, EDIT, EDIT | {"approve": True})],
        ([{"type": "accept", "args": SHOWN | {"args": {"fields": {"item": "toaster"}}}}], None),
        *[(each, None) for each in ("approve", "yes", True, {"type": "Approve"}, {"type": ["approve"]}, [True])],
    ],
)
def test_only_a_plain_yes_approves(answer, approved):
    own = own_answer(answer, WRITE)
    assert (own["approve"] if is_decision(own) else None) is approved


def test_a_decision_carries_its_words():
    assert own_answer({"decisions": [NO]}, WRITE)["reason"] == "Too dear"
    for answer in ({"decisions": [{"type": "respond", "message": "A"}]}, [{"type": "response", "args": "A"}]):
        assert own_answer(answer, QUESTION) == {"answer": "A"}
    assert (own_answer("A", QUESTION), own_answer({"decisions": [YES]}, QUESTION)) == ("A", None)
