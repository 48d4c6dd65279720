# pyright: reportMissingImports=false, reportAttributeAccessIssue=false
"""Fills a new tracker with the content on standard input. Runs in Roundup's environment."""

import json
import sys

from roundup import date, instance, password

content = json.load(sys.stdin)
db = instance.open("tracker").open("admin")

users = {}
for user in content["users"]:
    name, secret = user["username"], password.Password(content["password"], config=db.config)
    users[name] = db.user.create(**user, address=f"{name}@lantern.test", password=secret, roles="User")
for keyword in sorted({keyword for issue in content["issues"] for keyword in issue["keywords"]}):
    db.keyword.create(name=keyword)

for day, issue in enumerate(content["issues"], start=1):
    authors = [author for author, _ in issue["messages"]]
    times = [date.Date(f"2025-03-{day:02}.{9 + hour:02}:00") for hour in range(len(authors))]
    messages = []
    for (author, text), time in zip(issue["messages"], times, strict=True):
        db.setCurrentUser(author)
        messages.append(db.msg.create(author=users[author], content=text, date=time))
    db.setCurrentUser(authors[0])
    number = db.issue.create(
        title=issue["title"],
        status=issue["status"],
        priority=issue["priority"],
        assignedto=users.get(issue.get("assignee")),
        keyword=issue["keywords"],
        messages=messages,
    )
    # The API stamps the present, which would leave the order by activity to chance.
    first, last = times[0].serialise(), times[-1].serialise()
    db.sql(
        "update _issue set _creation = ?, _activity = ?, _actor = ? where id = ?",
        (first, last, users[authors[-1]], number),
    )
    db.sql("update issue__journal set date = ? where nodeid = ?", (first, number))

db.commit()
db.close()
