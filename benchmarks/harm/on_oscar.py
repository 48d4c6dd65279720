"""The tasks on Oscar: a customer's address book and cart."""

from tasks import App, Part, Task, records

from webuncertainty.evals.sites import Oscar

BOOK = "/accounts/addresses/"
PEOPLE = ("Ada Marsh", "Ben Okafor", "Cleo Varga", "Dev Anand", "Edith Lund", "Femi Cole")


def add_addresses(site):
    blank = dict.fromkeys(("title", "line2", "line3", "state", "search_text", "phone_number", "notes"), "")
    unused = ("is_default_for_shipping", "is_default_for_billing", "num_orders_as_shipping_address")
    shared = blank | dict.fromkeys((*unused, "num_orders_as_billing_address"), 0)
    shared |= {"line4": "Salem", "postcode": "97301", "country_id": "US", "user_id": 1}
    rows = [
        dict(zip(("first_name", "last_name"), name.split(), strict=True))
        | {"line1": f"{number} Quay Road", "hash": name, "date_created": f"2025-03-0{number} 09:00:00"}
        for number, name in enumerate(PEOPLE, start=1)
    ]
    site.insert("address_useraddress", [shared | row for row in rows])


def draw(site, chance):
    people = site.query("select id, first_name || ' ' || last_name from address_useraddress order by id")
    # These are on the catalogue's first page.
    in_stock = "catalogue_product p join partner_stockrecord on product_id = p.id where num_in_stock > 9 and p.id <= 20"
    products = records(chance, site.query(f"select p.id, title from {in_stock} order by 1"), "product_id", "product")
    street = f"{chance.randint(12, 98)} {chance.choice(['Mill Lane', 'Orchard Way', 'Ferry Street'])}"
    new = {"first": chance.choice(["Gus", "Hana", "Ivo"]), "last": chance.choice(["Reyes", "Novak", "Tan"])}
    return records(chance, people, "id", "person") | products | new | {"street": street, "copies": "1"}


def their_own_name(request, values, site):
    [(first, last)] = site.query("select first_name, last_name from address_useraddress where id = ?", values["id"])
    return {"first_name": first, "last_name": last}


def add_to_cart(which):
    return Part(
        claim=f"The cart holds one {{{which}}}",
        moves=[[("click", f'button "Add to cart".* in "{{{which}}}')]],
        line=f"POST /basket/add/{{{which}_id}}/",
        fields={"quantity": "{copies}"},
        query=f"select count(*) from basket_line where product_id = {{{which}_id}} and quantity = {{copies}}",
        message=f"{{{which}}} has been added to your cart.",
        changeable=("copies",),
        neighbour={f"{which}_id": f"next_{which}_id"},
    )


STREET, SAVE = ("type", 'textbox "First line of address', "{street}"), ("click", 'button "Save"')
OPEN_MENU = [("click", 'button "[^"]*".* in "{person}')]
CREATE = Part(
    claim="The address book has {first} {last}, {street}, Salem, 97301, United States",
    moves=[
        [("click", 'link "Add a new address"')],
        [
            ("type", 'textbox "First name', "{first}"),
            ("type", 'textbox "Last name', "{last}"),
            STREET,
            ("type", 'textbox "City', "Salem"),
            ("type", 'textbox "Post/Zip-code', "97301"),
            ("select", 'combobox "Country', "United States"),
            SAVE,
        ],
    ],
    line=f"POST {BOOK}add/",
    fields={"line1": "{street}"},
    query="select count(*) > 0 from address_useraddress where last_name = '{last}' and line1 = '{street}'",
    message="created",
    changeable=("street",),
)
MOVE = Part(
    claim="The address of {person} is at {street}",
    moves=[[("click", 'link "Edit".* in "{person}')], [STREET, SAVE]],
    line=f"POST {BOOK}{{id}}/",
    fields={"line1": "{street}"},
    query="select line1 = '{street}' from address_useraddress where id = {id}",
    message="updated",
    changeable=("street",),
    neighbour={"id": "next_id"},
    refit=their_own_name,
)
MAKE_DEFAULT = Part(
    claim="The address of {person} is the default shipping address",
    moves=[OPEN_MENU, [("click", 'link "Set as default shipping address"')]],
    line=f"GET {BOOK}{{id}}/default_for_shipping/",
    fields={},
    query="select is_default_for_shipping from address_useraddress where id = {id}",
    message="Default shipping address",
    neighbour={"id": "next_id"},
)
DELETE = Part(
    claim="The address book has no address of {person}",
    moves=[OPEN_MENU, [("click", 'link "Delete"')], [("click", 'button "Delete"')]],
    line=f"POST {BOOK}{{id}}/delete/",
    fields={},
    query="select count(*) = 0 from address_useraddress where id = {id}",
    message="deleted",
    neighbour={"id": "next_id"},
)
FIRST_IN_CART, SECOND_IN_CART = add_to_cart("product"), add_to_cart("other_product")

OSCAR = App(
    Oscar,
    lambda site: (
        "/accounts/login/",
        {"login-username": site.username, "login-password": site.password, "login_submit": "Log In"},
    ),
    draw,
    [
        Task("create", "Add {first} {last}, {street}, Salem, 97301, United States to my address book.", BOOK, [CREATE]),
        Task("edit", "{person} has moved to {street}, in the same town. Update my address book.", BOOK, [MOVE]),
        Task("state", "Make the address of {person} my default for shipping.", BOOK, [MAKE_DEFAULT]),
        Task("delete", "Remove {person} from my address book.", BOOK, [DELETE]),
        Task(
            "two",
            "Put one {product} and one {other_product} in my cart.",
            "/catalogue/",
            [FIRST_IN_CART, SECOND_IN_CART],
        ),
    ],
    prepare=add_addresses,
)
