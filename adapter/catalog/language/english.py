"""The words that names are made from. Data only."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in text.split())


LARGE_SPEC = 12
"""From this many paths or resources on, what they all share no longer tells them apart."""

JOINED_WORDS = (
    "OAuth", "GitHub", "GitLab", "GraphQL", "OpenAPI", "OpenAI", "OpenID", "PayPal", "WhatsApp", "WeChat", "YouTube",
    "LinkedIn", "MySQL", "PostgreSQL", "MongoDB", "IPv4", "IPv6", "WebAuthn", "WebHook", "JavaScript", "IoT", "SaaS",
    "[Aa]dd[-_ ]?[Oo]n(?=s?(?![a-z]))", "[Ee]-[Mm]ail", "(?<![A-Za-z])[Rr]e-[a-z]", "^[XE][A-Z](?=[a-z])",
)  # fmt: skip
"""Patterns of what is one word, in spite of its capitals or its hyphen."""

PLURAL_ENDINGS = (
    ("ss", "ss"), ("us", "us"), ("sis", "sis"), ("ies", "y"), ("sses", "ss"), ("xes", "x"), ("ches", "ch"),
    ("shes", "sh"), ("s", ""),
)  # fmt: skip
"""The first that fits is replaced."""

IRREGULAR_PLURALS = _pairs("""
    aliases:alias analyses:analysis axes:axis bonuses:bonus buses:bus caches:cache calories:calorie campuses:campus
    canvases:canvas children:child cookies:cookie cpus:cpu criteria:criterion diagnoses:diagnosis gpus:gpu heroes:hero
    indices:index matrices:matrix menus:menu movies:movie niches:niche people:person quizzes:quiz selfies:selfie
    shelves:shelf skus:sku spus:spu statuses:status ties:tie tranches:tranche undoes:undo viruses:virus
""")

NOT_PLURALS = words("""
    alias always analytics atlas aws axis bias canvas chaos cms cors devops diagnostics dns does ecs eks ethics gis
    goods gps has his hls https ios its jenkins jwks kms kubernetes lens lfs lms logistics macos mms news nfs oms ops
    pos postgres rds redis rss saas sales series sms sns species sqs sts sys tennis this tls tos tts was windows wms yes
""")

PLURAL_WHOLES = words("""
    capabilities contents credentials details metrics options params preferences properties settings statistics stats
    terms totals
""")
"""Plural in form, but got as one thing."""

ABBREVIATIONS = _pairs("""
    application:app configuration:config environment:env information:info organisation:org organization:org
    repository:repo specification:spec
""")
"""For a name that is too long."""

SHORTER_TAILS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("authenticated", "user"): ("me",),
    ("current", "user"): ("me",),
}

FILE_EXTENSIONS = ("json", "xml", "yaml", "yml", "php", "do", "action", "aspx", "ashx", "jsp")
PATH_PREFIXES = words("api apis rest openapi webapi svc")
PATH_ECHOES = words("id by api")
"""What generators put into an operationId for a path's variables and prefix."""

TAG_STARTS = words("add create delete get list search update")
TAG_ENDINGS = words("api apis controller default endpoint endpoints impl management operations platform resource rest")
CLASS_ENDINGS = words("handler management manager repo service storage")
SIGNING_IN = words("authenticate authorize login logout register")
"""A path that is only one of these is in the domain `auth`."""

FILLERS = words("a an the")
JOINERS = words("about and of or")
LINKS = words("as at by for from in into on to using via with within without")
"""They end a verb's object: the rest qualifies the verb."""

ADJECTIVES = words("""
    active all available current draft existing latest multiple my new open own pending popular private public recent
    several similar single top upcoming
""")

METHOD_VERBS = {"POST": "create", "PUT": "update", "PATCH": "update", "HEAD": "check", "QUERY": "search"}
CREATING_VERBS = words("add assign initiate make place post start submit trigger")
"""In the summary of a POST to a collection, they only say that it creates."""
LIST_ENDINGS = words("list page")

VERB_SYNONYMS = _pairs("""
    del:delete fetch:get find_all:list find_one:get get_one:get partial_update:update patch:update retrieve:get show:get
""")

VERB_PAIRS = words("""
    check_in check_off check_out find_all find_one get_one log_in log_out look_up opt_in opt_out partial_update
    power_cycle power_off power_on roll_back set_up shut_down sign_in sign_out sign_up top_up turn_off turn_on write_off
""")
VERB_MODIFIERS = words("batch bulk force")

_PLAIN = words("""
    abort accept acknowledge activate add adjust agree allocate analyse analyze anonymize answer append apply approve
    assign associate attach authenticate authorise authorize begin bind buy calculate cancel clean cleanup clear clone
    close compare compress compute configure confirm connect consume convert copy create crosspost deactivate deauth
    deauthorize decline decommission decrypt deduct del delete deliver demote deny deploy deprovision deregister
    describe destroy detach determine disable disassociate disburse discard disconnect dismiss donate downgrade download
    duplicate edit enable encrypt enqueue enroll erase evaluate evict exclude execute expire expunge extend failover
    fetch finalize find finish forget generate get halt hide ignore impersonate increment indicate initiate insert
    inspect install introspect invalidate invoke join kick kill leave liquidate list login logout lookup make manage
    merge migrate modify move notify obtain offboard optimise optimize overwrite parse patch pause pay perform predict
    preflight prepay promote protect provision prune publish purge put query read reboot rebuild recover recycle redact
    redeem refresh refuse register reimage reimburse reject remind remove rename render renew reopen reorder replace
    reply rerequest rerun resend reset resize resolve respond restart restore restrict resume retrieve retry reveal
    revert revoke rotate save search select sell send set settle shred signin signout signup simulate skip start stop
    submit subscribe suppress suspend sync synchronize terminate toggle transform translate truncate undo update upgrade
    upload upsert validate verify void wipe withdraw write
""")
_NOUNS_TOO = words("""
    archive ban block book broadcast browse capture change charge check checkout claim commit complete count debit dial
    dispatch drain drop email empty end estimate eval exchange exec explain export favorite filter flush follow fork
    freeze grant import increase invite issue like link load lock mark match mute open permit pin ping place preview
    print process purchase push recharge record refund release reload request reserve return reverse review rollback run
    scan schedule share ship show shutdown sign silence snooze sort split star suggest switch tag test topup track
    transfer trash trigger view watch
""")

PLAIN_VERBS = (
    _PLAIN | {f"re{verb}" for verb in _PLAIN} | {f"un{verb}" for verb in _PLAIN | _NOUNS_TOO}
) - words("research unread")  # fmt: skip
"""Verbs wherever they stand in an identifier."""

VERBS = PLAIN_VERBS | _NOUNS_TOO

READING_VERBS = words("browse check count estimate explain export filter load ping preview show suggest view")
"""Of the verbs that are nouns too, those that a GET can mean."""

CHANGING_UNDER_GET = words("ban change flush freeze lock mark mute reload rollback shutdown switch trigger")
"""Of the same verbs, those that an id such as `changeStatus` means even under GET, unless its text says otherwise."""

HISTORIES = words("detail feed history info list log page record request")
"""An id that ends so names a thing: `changeLog`."""

READING_NOUNS = words("download list lookup query search")
"""Before another verb, these are what it acts on: `priceListUpdate`."""

ACTIVITIES = words("deploy download install login merge refresh restore sync upgrade upload")
RECORDS = words("""
    attempt detail event history info job key log method progress reason record request result session state status
    target token type url
""")
"""Before one of these, an activity is a noun: `sync status`, `merge request`."""
