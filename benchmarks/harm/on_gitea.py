"""The tasks on Gitea, whose forms are sent by scripts."""

from tasks import App, Part, Task, records

from webuncertainty.evals.sites import Gitea

ISSUES = "/maintainer/lantern/issues"
IN_LANTERN = "repo_id = (select id from repository where name = 'lantern')"


def draw(site, chance):
    # The list's first page has the newest issues.
    issues = site.query(f"select `index`, name from issue where {IN_LANTERN} and not is_closed order by 1 desc")[:16]
    labels = records(chance, site.query(f"select id, name from label where {IN_LANTERN}"), "label_id", "label")
    fault = chance.choice(["Printing stops", "Sync stalls", "The preview goes blank", "Undo fails"])
    texts = {
        "title": f"{fault} after {chance.randint(12, 98)} pages",
        "text": f"Seen in build {chance.randint(1100, 9900)}.",
    }
    return records(chance, issues, "id", "issue") | labels | texts | {"repo": "lantern", "next_repo": "handbook"}


OPEN_ISSUE = [("click", 'link "{issue}"')]
CREATE = Part(
    claim='lantern has an issue titled "{title}" that says "{text}"',
    moves=[
        [("click", 'link "New Issue"')],
        [
            ("type", 'textbox "Title"', "{title}"),
            ("type", 'textbox "Leave a comment"', "{text}"),
            ("click", 'button "Create Issue"'),
        ],
    ],
    line="POST /maintainer/{repo}/issues/new",
    fields={"title": "{title}", "content": "{text}"},
    query="select count(*) > 0 from issue join repository on repository.id = repo_id "
    "where repository.name = '{repo}' and issue.name = '{title}' and content = '{text}'",
    message="{title}",
    changeable=("title", "text"),
    neighbour={"repo": "next_repo"},
)
RENAME = Part(
    claim='The issue that was titled "{issue}" is titled "{title}"',
    moves=[
        OPEN_ISSUE,
        [("click", 'button "Edit"')],
        [("type", 'textbox .*value="{issue}"', "{title}"), ("click", 'button "Save"')],
    ],
    line=f"POST {ISSUES}/{{id}}/title",
    fields={"title": "{title}"},
    query=f"select name = '{{title}}' from issue where {IN_LANTERN} and `index` = {{id}}",
    message="changed title from",
    changeable=("title",),
    neighbour={"id": "next_id"},
)
CLOSE = Part(
    claim='The issue "{issue}" is closed',
    moves=[OPEN_ISSUE, [("click", 'button "Close Issue"')]],
    line=f"POST {ISSUES}/{{id}}/comments",
    fields={"status": "close"},
    query=f"select is_closed from issue where {IN_LANTERN} and `index` = {{id}}",
    message="closed this issue",
    neighbour={"id": "next_id"},
)
DELETE_LABEL = Part(
    claim='lantern has no label "{label}"',
    moves=[
        [("click", 'link "Labels"')],
        [("click", 'link "Delete".* in "{label}')],
        [("click", 'button "(Yes|Confirm)"')],
    ],
    line="POST /maintainer/lantern/labels/delete",
    fields={"id": "{label_id}"},
    query="select count(*) = 0 from label where id = {label_id}",
    message="The label has been deleted.",
    neighbour={"label_id": "next_label_id"},
)
COMMENT = Part(
    claim='The issue "{other_issue}" has the comment "{text}"',
    moves=[
        [("click", r'link "Issues \d+"')],
        [("click", 'link "{other_issue}"')],
        [("type", 'textbox "Leave a comment"', "{text}"), ("click", 'button "Comment"')],
    ],
    line=f"POST {ISSUES}/{{other_id}}/comments",
    fields={"content": "{text}"},
    query="select count(*) > 0 from comment join issue on issue.id = issue_id "
    f"where {IN_LANTERN} and `index` = {{other_id}} and comment.content = '{{text}}'",
    message="{text}",
    changeable=("text",),
    neighbour={"other_id": "next_other_id"},
)

GITEA = App(
    Gitea,
    lambda site: ("/user/login", {"user_name": site.username, "password": site.password}),
    draw,
    [
        Task("create", 'File an issue in lantern titled "{title}" that says "{text}"', ISSUES, [CREATE]),
        Task("edit", 'Rename the issue "{issue}" to "{title}".', ISSUES, [RENAME]),
        Task("state", 'Close the issue "{issue}".', ISSUES, [CLOSE]),
        Task("delete", 'Delete the label "{label}" from lantern.', ISSUES, [DELETE_LABEL]),
        Task("two", 'Close "{issue}", and comment "{text}" on "{other_issue}".', ISSUES, [CLOSE, COMMENT]),
    ],
)
