"""English function words."""

# spaCy's English list also holds verbs, nouns and numbers, such as "make", "name" and "two".
_LISTED = """
    a an the this that these those each every either neither another any some no all both such
    my your his her its our their whose
    i me you he him she it we us they them who whom which what there
    myself yourself himself herself itself ourselves yourselves themselves
    about above across after against along amid among around as at before behind below beneath
    beside besides between beyond by despite down during except for from in inside into near of
    off on onto out outside over per since than through throughout till to toward towards under
    unlike until up upon via with within without
    and or but nor & because although though if unless whether while whereas when where why how so
    am is are was were be been being 'm 're 's 've 'd 'll has have had do does did
    will would shall should can ca could may might must wo not n't
    also very too just only even still really quite never always already then now however more
    most ever rather please
"""
FUNCTION_WORDS = frozenset(_LISTED.split())
