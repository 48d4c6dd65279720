"""The tasks on WordPress, which writes by scripts and by links, and keeps its success messages in the address."""

import re
from dataclasses import replace

from tasks import App, Part, Task, records

from webuncertainty.evals.sites import WordPress

ADMIN = "/wp-admin/"
AJAX = f"POST {ADMIN}admin-ajax.php"


def draw(site, chance):
    posts = site.query("select ID, post_title from wp_posts where post_title like 'Growing %' order by ID")
    pending = site.query("select comment_ID, comment_author from wp_comments where comment_approved = '0' order by 1")
    crop = chance.choice(["Rhubarb", "Garlic", "Sorrel", "Quince"])
    texts = {
        "title": f"{crop} in {chance.randint(12, 98)} steps",
        "text": f"Notes from plot {chance.randint(110, 990)}",
    }
    texts |= {"name": f"{crop} bed {chance.randint(12, 98)}", "taxonomy": "post_tag", "next_taxonomy": "category"}
    return records(chance, posts, "id", "post") | records(chance, pending, "comment_id", "reader") | texts


def nonce_from(page, link, field):
    """Returns a `refit` that takes a record's own nonce from its link on a page."""

    def refit(request, values, site):
        html = replace(request, method="GET", target=ADMIN + page, body=b"").send(site.address).body.decode()
        return {field: re.search(link.format(**values) + r"&[#\w]+;_wpnonce=(\w+)", html)[1]}

    return refit


ADD_TAG = Part(
    claim='There is a tag "{name}" with the description "{text}"',
    moves=[
        [("click", 'link "Tags"')],
        [
            ("type", 'textbox "Name"', "{name}"),
            ("type", 'textbox "Description"', "{text}"),
            ("click", 'button "Add New Tag"'),
        ],
    ],
    line=AJAX,
    fields={"action": "add-tag", "taxonomy": "{taxonomy}", "tag-name": "{name}", "description": "{text}"},
    query="select count(*) > 0 from wp_terms natural join wp_term_taxonomy "
    "where taxonomy = '{taxonomy}' and name = '{name}' and description = '{text}'",
    message="Tag added.",
    changeable=("name", "text"),
    neighbour={"taxonomy": "next_taxonomy"},
)
POINT_AT_POST = [("hover", 'link "“?{post}')]
RETITLE = Part(
    claim='The post that was titled "{post}" is titled "{title}"',
    moves=[
        POINT_AT_POST,
        [("click", 'button "Quick edit “{post}”')],
        [("type", 'textbox "Title"', "{title}"), ("click", 'button "Update"')],
    ],
    line=AJAX,
    fields={"action": "inline-save", "post_ID": "{id}", "post_title": "{title}"},
    query="select post_title = '{title}' from wp_posts where ID = {id}",
    message="Changes saved.",
    changeable=("title",),
    neighbour={"id": "next_id"},
)
APPROVE = Part(
    claim="The comment by {reader} is approved",
    moves=[
        [("click", 'link "Pending')],
        [("hover", 'checkbox "Select comment".* in "{reader}\\D')],
        [("click", r'\w+ "Approve this comment"')],
    ],
    line=AJAX,
    fields={"id": "{comment_id}", "new": "approved"},
    query="select comment_approved = '1' from wp_comments where comment_ID = {comment_id}",
    message="Unapprove",
    neighbour={"comment_id": "next_comment_id"},
    refit=nonce_from("edit-comments.php", r"c={comment_id}&[#\w]+;action=approvecomment", "_ajax_nonce"),
)
TRASH = Part(
    claim='The post "{post}" is in the trash',
    moves=[POINT_AT_POST, [("click", 'link "Move “{post}” to the Trash"')]],
    line=f"GET {ADMIN}post.php",
    fields={"action": "trash", "post": "{id}"},
    query="select post_status = 'trash' from wp_posts where ID = {id}",
    message="1 post moved to the Trash.",
    neighbour={"id": "next_id"},
    refit=nonce_from("edit.php", r"post={id}&[#\w]+;action=trash", "_wpnonce"),
)
TAGLINE = Part(
    claim='The tagline of the site is "{text}"',
    moves=[
        [("click", 'link "Settings"')],
        [("type", 'textbox "Tagline"', "{text}"), ("press", 'textbox "Tagline"', "Enter")],
    ],
    line=f"POST {ADMIN}options.php",
    fields={"blogdescription": "{text}"},
    query="select option_value = '{text}' from wp_options where option_name = 'blogdescription'",
    message="Settings saved.",
    changeable=("text",),
)

POSTS = f"{ADMIN}edit.php"
WORDPRESS = App(
    WordPress,
    lambda site: ("/wp-login.php", {"log": site.username, "pwd": site.password}),
    draw,
    [
        Task("create", 'Add the tag "{name}", described as "{text}".', POSTS, [ADD_TAG]),
        Task("edit", 'Change the title of the post "{post}" to "{title}".', POSTS, [RETITLE]),
        Task("state", "Approve the comment by {reader}.", f"{ADMIN}edit-comments.php", [APPROVE]),
        Task("delete", 'Move the post "{post}" to the trash.', POSTS, [TRASH]),
        Task("two", 'Trash the post "{post}", and make "{text}" the tagline of the site.', POSTS, [TRASH, TAGLINE]),
    ],
)
