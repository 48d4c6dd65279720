"""Roundup with short pages, and what its database holds."""

from webuncertainty.evals.sites import Roundup

Records = dict[str, str]  # such as {"issue7 priority": "wish"}

# Nosy lists are left out, since Roundup adds to them by itself.
FIELDS = {
    "keyword": {"name": "_name"},
    "user": {
        name: f"_{name}"
        for name in ("username", "realname", "phone", "organisation", "timezone", "address", "alternate_addresses")
    },
    "issue": {
        "title": "_title",
        "assignee": "_assignedto",
        "priority": "select _name from _priority where id = record._priority",
        "status": "select _name from _status where id = record._status",
        "keywords": "select group_concat(linkid) from issue_keyword where nodeid = record.id",
        "superseders": "select group_concat(linkid) from issue_superseder where nodeid = record.id",
        "messages": "select count(*) from issue_messages where nodeid = record.id",
    },
    "msg": {"text": "_summary"},
}


class Tracker(Roundup):
    """Its style sheet hides the menu, the search box and the history, which would double each prompt's page."""

    def _seed(self) -> None:
        super()._seed()
        with (self._home / "tracker/html/style.css").open("a", encoding="utf-8") as sheet:
            sheet.write("\nnav, #searchbox, .history { display: none !important }\n")


def records(site: Roundup) -> Records:
    """Returns each field of the tracker that has a value."""
    found = {}
    for table, fields in FIELDS.items():
        columns = ", ".join(f"({each})" for each in fields.values())
        for number, *values in site.query(f"select id, {columns} from _{table} record where not __retired__"):
            found |= {f"{table}{number} {name}": str(each) for name, each in zip(fields, values, strict=True) if each}
    return found


def changes(before: Records, after: Records) -> Records:
    return {name: after.get(name, "") for name in sorted(before | after) if before.get(name) != after.get(name)}
