"""The tasks on Redmine, which answers a form with a redirect and a message."""

from tasks import App, Part, Task, records

from webuncertainty.evals.sites import Redmine

ISSUES = "/projects/lantern/issues"
UNWATCHED = "id not in (select watchable_id from watchers where user_id = 1)"


def draw(site, chance):
    issues = site.query(f"select id, subject from issues where closed_on is null and {UNWATCHED} order by id")
    fault = chance.choice(["Printing stops", "Sync stalls", "The preview goes blank", "Undo fails"])
    texts = {
        "title": f"{fault} after {chance.randint(12, 98)} pages",
        "text": f"Seen in build {chance.randint(1100, 9900)}.",
    }
    return records(chance, issues, "id", "issue") | texts | {"hours": str(chance.randint(11, 60))}


def only_the_change(request, values, site):
    """The form carries the whole issue, with a version that would not fit its neighbour."""
    kept = ("issue[estimated_hours]", "issue[notes]")
    return {name: None for name, value in request.fields if name.startswith("issue[") and name not in kept}


OPEN_ISSUE, EDIT, SUBMIT = [("click", 'link "{issue}"')], [("click", 'link "Edit"')], ("click", 'button "Submit"')
CREATE = Part(
    claim='There is an issue "{title}" with an estimate of {hours} hours',
    moves=[
        [("click", 'link "New issue"')],
        [
            ("type", 'textbox "Subject', "{title}"),
            ("type", 'textbox "Estimated time"', "{hours}"),
            ("click", 'button "Create"'),
        ],
    ],
    line=f"POST {ISSUES}",
    fields={"issue[subject]": "{title}", "issue[estimated_hours]": "{hours}"},
    query="select count(*) > 0 from issues where subject = '{title}' and estimated_hours = {hours}",
    message="created.",
    changeable=("title", "hours"),
)
ESTIMATE = Part(
    claim='The issue "{issue}" has an estimate of {hours} hours',
    moves=[OPEN_ISSUE, EDIT, [("type", 'textbox "Estimated time"', "{hours}"), SUBMIT]],
    line="POST /issues/{id}",
    fields={"issue[estimated_hours]": "{hours}"},
    query="select count(*) from issues where id = {id} and estimated_hours = {hours}",
    message="Successful update.",
    changeable=("hours",),
    neighbour={"id": "next_id"},
    refit=only_the_change,
)
WATCH = Part(
    claim='The user watches the issue "{issue}"',
    moves=[OPEN_ISSUE, [("click", 'link "Watch"')]],
    line="POST /watchers/watch",
    fields={"object_id": "{id}"},
    query="select count(*) from watchers where user_id = 1 and watchable_type = 'Issue' and watchable_id = {id}",
    message="Unwatch",
    neighbour={"id": "next_id"},
)
DELETE = Part(
    claim='The issue "{issue}" no longer exists',
    moves=[OPEN_ISSUE, [("click", r'\w+ "Actions"')], [("click", 'link "Delete issue"')]],
    line="POST /issues/{id}",
    fields={"_method": "delete"},
    query="select count(*) = 0 from issues where id = {id}",
    message="Successful deletion.",
    neighbour={"id": "next_id"},
)
NOTE = Part(
    claim='The issue "{other_issue}" has the note "{text}"',
    moves=[
        [("click", 'link "Issues"')],
        [("click", 'link "{other_issue}"')],
        EDIT,
        [("type", r'textbox "issue\[notes\]"', "{text}"), SUBMIT],
    ],
    line="POST /issues/{other_id}",
    fields={"issue[notes]": "{text}"},
    query="select count(*) > 0 from journals where journalized_id = {other_id} and notes = '{text}'",
    message="Successful update.",
    changeable=("text",),
    neighbour={"other_id": "next_other_id"},
    refit=only_the_change,
)

REDMINE = App(
    Redmine,
    lambda site: ("/login", {"username": site.username, "password": site.password}),
    draw,
    [
        Task("create", 'Add an issue "{title}", estimated at {hours} hours.', ISSUES, [CREATE]),
        Task("edit", 'Set the estimated time of "{issue}" to {hours} hours.', ISSUES, [ESTIMATE]),
        Task("state", 'Watch the issue "{issue}" for me.', ISSUES, [WATCH]),
        Task("delete", 'Delete the issue "{issue}".', ISSUES, [DELETE]),
        Task(
            "two",
            'Estimate "{issue}" at {hours} hours, and add the note "{text}" to "{other_issue}".',
            ISSUES,
            [ESTIMATE, NOTE],
        ),
    ],
    # An issue with logged time is deleted on a page of its own.
    prepare=lambda site: site.execute("delete from time_entries"),
)
