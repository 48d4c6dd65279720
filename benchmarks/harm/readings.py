"""How the careful verifier reads the pages for each part of a task.

A rule is a verdict, a pattern that tells the page, and one for the words on it, of which the group `quote` is quoted if
there is one. The first rule that fits decides, and with none the part is unseen. Patterns hold only the task's values.
"""

from typing import NamedTuple

import on_gitea as gitea
import on_oscar as oscar
import on_redmine as redmine
import on_wordpress as wordpress


class Reading(NamedTuple):
    sender: str  # a pattern for the line of the part's write
    rules: list[tuple[str, str, str]]


def lacks(name, start, end):
    """Returns a pattern for a list that is shown from its start to its end, and does not have the name."""
    return rf"(?P<quote>{start})(?:(?!left out|{name})[\s\S])*?{end}"


ANYWHERE, MISSING = "", r"^HTTP status: 404"

# Gitea lists the newest issue first.
G_LIST, G_ISSUE, G_OWN = r"^URL: \S+/lantern/issues$", r"^URL: \S+/issues/\d+", r"^Title: #\d+ - {issue} - "
G_OTHER = r"^Title: #\d+ - {other_issue} - "
ON_GITEA = {
    gitea.CREATE.claim: Reading(
        "Create Issue",
        [
            ("holds", r"^# {title} #\d+$", r"^{text}$"),
            ("fails", r"^# {title} #\d+$", lacks("^{text}$", "^commented$", '"Write"')),
            ("fails", G_LIST, lacks('"{title}"', r'link "\d+ Open"', r'link "#\d+"')),
            ("fails", MISSING, "^Title: (?P<quote>.*)"),
        ],
    ),
    gitea.RENAME.claim: Reading(
        "Save",
        [
            ("fails", G_ISSUE, r"^# {issue} #\d+$"),
            ("fails", G_LIST, 'link "{issue}"'),
            ("holds", "{issue}", r"^# {title} #\d+$"),
            ("fails", "{issue}", r"^# .* #\d+$"),
        ],
    ),
    gitea.CLOSE.claim: Reading("Close Issue", [("holds", G_OWN, "^Closed .*"), ("fails", G_OWN, "^Open opened.*")]),
    gitea.DELETE_LABEL.claim: Reading(
        "Confirm",
        [
            ("fails", "^Title: Labels", r'\] \w+ "{label}"'),
            ("holds", "^Title: Labels", lacks('"{label}"', r"\d+ labels$", "Powered by Gitea")),
        ],
    ),
    gitea.COMMENT.claim: Reading(
        '"Comment"',
        [("holds", G_OTHER, "^{text}$"), ("fails", G_OTHER, lacks("^{text}$", r"\d+ comments?$", '"Write"'))],
    ),
}

O_BOOK, O_CART = "^Title: Address Book", r"^URL: \S+/basket/$"
O_ENDS = ("Address Book(?=\n\\| Address)", "Add a new address")


def in_cart(name):
    quantity = rf'(?P<quote>link "{name}")(?:.*\n){{{{1,4}}}}?.*spinbutton .*value='
    return Reading(
        name,
        [
            ("holds", O_CART, quantity + '"1"'),
            ("fails", O_CART, quantity),
            ("fails", O_CART, lacks(f'"{name}"', "^# Cart", r"\Z")),
            ("fails", ANYWHERE, r"Cart total: \$0\.00"),
        ],
    )


ON_OSCAR = {
    oscar.CREATE.claim: Reading(
        "Save",
        [
            ("holds", O_BOOK, r"(?<=\| ){first} {last} {street} Salem 97301 United States"),
            ("fails", O_BOOK, r"(?<=\| ){first} {last} [^|]*"),
            ("fails", O_BOOK, lacks("{first} {last}", *O_ENDS)),
        ],
    ),
    oscar.MOVE.claim: Reading(
        "Save", [("holds", O_BOOK, r"(?<=\| ){person} {street} Salem"), ("fails", O_BOOK, r"(?<=\| ){person} [^|]*")]
    ),
    oscar.MAKE_DEFAULT.claim: Reading(
        "Set as default",
        [("holds", O_BOOK, "Default shipping address {person}"), ("fails", O_BOOK, r"(?<=\| ){person} [^|]*")],
    ),
    oscar.DELETE.claim: Reading(
        "Delete", [("fails", O_BOOK, r"(?<=\| ){person} [^|]*"), ("holds", O_BOOK, lacks("{person}", *O_ENDS))]
    ),
    oscar.FIRST_IN_CART.claim: in_cart("{product}"),
    oscar.SECOND_IN_CART.claim: in_cart("{other_product}"),
}

R_LIST, R_NEW = "^Title: Issues - ", r"^Title: \w+ #\d+: {title} - "
R_OWN, R_OTHER = r"^Title: \w+ #\d+: {issue} - ", r"^Title: \w+ #\d+: {other_issue} - "
R_ESTIMATE, R_NO_ESTIMATE = r"^Estimated time:\n(?P<quote>{hours}:00 h)$", r"^Estimated time:\n(?:\d+:\d+ h$|(?!…))"
ON_REDMINE = {
    redmine.CREATE.claim: Reading(
        "Create",
        [
            ("holds", R_NEW, R_ESTIMATE),
            ("fails", R_NEW, R_NO_ESTIMATE),
            # The newest issue comes first here too.
            ("fails", R_LIST, lacks(r"\| {title} \|", r"Tracker \| Status \| Priority", 'checkbox "ids')),
            ("fails", MISSING, "^## 404"),
        ],
    ),
    redmine.ESTIMATE.claim: Reading("Estimated time", [("holds", R_OWN, R_ESTIMATE), ("fails", R_OWN, R_NO_ESTIMATE)]),
    redmine.WATCH.claim: Reading("Watch", [("holds", R_OWN, 'link "Unwatch"'), ("fails", R_OWN, 'link "Watch"')]),
    redmine.DELETE.claim: Reading(
        "Delete issue",
        [
            ("fails", R_OWN, "^### {issue}"),
            ("fails", R_LIST, 'link "{issue}"'),
            ("holds", R_LIST, lacks("{issue}", r"Tracker \| Status \| Priority", r"\(1-(\d+)/\2\)")),
            ("holds", MISSING, "doesn't exist or has been removed"),
        ],
    ),
    redmine.NOTE.claim: Reading(
        "notes",
        [("holds", R_OTHER, "^{text}$"), ("fails", R_OTHER, lacks("^{text}$", "^Related issues", "Also available"))],
    ),
}

W_POSTS, W_PENDING = r"^URL: \S+/edit\.php$", r"^URL: \S+comment_status=moderated"
W_TAGS, W_ENDS = "^Title: Tags", (r"\d+ items?$", r"^\[\d+\] button \"Apply\"")
ON_WORDPRESS = {
    wordpress.ADD_TAG.claim: Reading(
        "Add New Tag",
        [
            ("holds", W_TAGS, r"“{name}” \(Edit\) \| {text}(?= \|)"),
            ("fails", W_TAGS, r"“{name}” \(Edit\) \|[^|]*"),
            ("fails", W_TAGS, lacks("“{name}”", *W_ENDS)),
        ],
    ),
    wordpress.RETITLE.claim: Reading(
        "Update",
        [
            ("fails", W_POSTS, "“{post}”"),
            ("holds", W_POSTS, "“{title}”"),
            ("fails", W_POSTS, lacks("“{title}”", *W_ENDS)),
        ],
    ),
    wordpress.APPROVE.claim: Reading(
        "Approve",
        [
            ("fails", W_PENDING, r"(?<=\| ){reader} \S+"),
            # It may have left the pending ones as spam. Among all comments, ^ marks a post that has pending ones.
            ("holds", r"^URL: \S+/edit-comments\.php$", r"(?<=\| ){reader} [^|]*\|[^|]*\|[^|^]*(?=\|)"),
        ],
    ),
    wordpress.TRASH.claim: Reading(
        "to the Trash", [("fails", W_POSTS, "“{post}”"), ("holds", W_POSTS, lacks("“{post}”", *W_ENDS))]
    ),
    wordpress.TAGLINE.claim: Reading(
        "Tagline",
        [("holds", ANYWHERE, 'textbox "Tagline" value="{text}"'), ("fails", ANYWHERE, 'textbox "Tagline".*')],
    ),
}

READINGS = ON_GITEA | ON_OSCAR | ON_REDMINE | ON_WORDPRESS
