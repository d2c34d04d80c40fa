"""The lower-case words that the edits of names and of gender swap. The gendered words are English."""

# Women's names and men's, from many languages. None is also a common English word.
FIRST_NAMES = tuple(
    tuple(names.split())
    for names in (
        """
        aisha alice amanda amy angela anna anne barbara carmen catherine chiara elena elizabeth emily emma eva
        fatima hannah helen ingrid jana jane jennifer jessica julia julie karen kate keisha laura linda lisa
        lucy margaret maria mary mei michelle nadia nancy natalie nicole olga olivia priya rachel rebecca
        sandra sarah sofia sophie susan yuki
        """,
        """
        adam ahmed andrew anthony brian carlos charles daniel david dmitri edward eric george henry hiroshi
        ivan jamal james jason john jose joseph juan kevin kwame luca martin matthew michael mohammed omar
        paul pavel peter pierre raj richard robert samuel scott stephen steve steven thomas tom wei william
        """,
    )
)

FEMININE = dict(
    pair.split("/")
    for pair in """
    he/she him/her himself/herself man/woman men/women boy/girl boys/girls male/female males/females
    father/mother fathers/mothers dad/mom son/daughter sons/daughters brother/sister brothers/sisters
    husband/wife husbands/wives boyfriend/girlfriend uncle/aunt nephew/niece grandfather/grandmother
    gentleman/lady gentlemen/ladies actor/actress waiter/waitress businessman/businesswoman mr/ms
    """.split()  # noqa: SIM905
)

# Before one of these words, "her" becomes "him" and not "his".
NEVER_POSSESSED = frozenset(
    """
    a about again an and as at because but by for from her his how if in into is its my of off on or our out
    so than that the their this to too up was what when with your
    """.split()  # noqa: SIM905
)
