"""What customers' words are for, in any trade. Other languages come here through English."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# Words that judge, and give no reason.
VERDICTS = _words("""
    good great excellent amazing awesome wonderful perfect perfectly nice fine ok okay best better
    fantastic brilliant superb outstanding fabulous lovely super cool decent solid top incredible
    exceptional terrific phenomenal favorite gem wow well love loved loving like liked enjoy enjoyed
    enjoying enjoyable happy pleased pleasure pleasant satisfied satisfying satisfaction impressed
    impressive glad grateful thank thanks recommend recommended recommending recommendation worth
    bad badly worse worst terrible terribly awful horrible horrendous horrid poor poorly dreadful
    appalling atrocious abysmal disgraceful disgrace pathetic rubbish garbage trash crap crappy shit
    shitty suck lousy mediocre subpar useless ridiculous absurd outrageous shocking shocked shame
    shameful joke nightmare disaster disastrous catastrophe catastrophic hell mess stupid dumb sad
    sadly unfortunately unacceptable unbelievable unpleasant hate hated dislike disappointed
    disappointing disappointment disappoint unhappy dissatisfied unsatisfied upset unimpressed
    frustrating frustrated frustration annoying annoyed irritating angry furious disgusted regret
    avoid beware waste wasted ruined ruin ruining again ever anymore elsewhere away bye goodbye
    uninstall uninstalled uninstalling star rating complaint negative positive downhill
""")
# Words that add nothing to what stands beside them.
FILLERS = _words("""
    absolutely totally completely extremely highly definitely truly simply literally seriously
    utterly utter absolute total complete pretty bit little lot much many far way less least enough
    even actually basically honestly almost kind sort real sure probably maybe somewhat fairly thing
    stuff something anything everything nothing anyone everyone nobody none one two whole overall
    entire general experience product company place brand im ive its pls plz guy get got getting
    gotten make made making go going gone went come came coming take took taking give gave given
    giving put keep kept keeping seem seemed feel felt want wanted wish hope need needed try tried
    trying let say said know think been become became able add adding kindly have having option
    feature tell told telling ask asked asking allow allowed unable possible impossible see seen saw
    show showing shown find found look looked happen happened provide provided offer offered require
    required requiring force forced receive received expect expected change changed changing due
    despite instead yet longer new another different every several whatever nowhere people person
    customer user passenger guest patient someone somebody everybody time day today three four five
    six seven eight nine ten fifteen twenty thirty forty fifty hundred half couple nearly fail
    failure problem issue mistake fix fixed improve improved improvement here
""")
# What a customer does with the product. With a verdict, as in "never fly again", it says no more.
USES = _words("""
    use used using fly flying flown travel stay stayed staying visit return returning back buy
    bought buying purchase order ordering book play eat choose last first life money cost
    download install delete deleted deleting leave leaving switch switching quit stop
""")
# Nouns for the whole of what is reviewed, in a file where they are common.
PRODUCTS = _words("""
    app game hotel restaurant cafe airline flight hospital clinic software tool platform
    program book laptop computer device shop store park course bank banking gym salon movie film
    phone tablet headphone earbud toy dress sweater shirt blouse skirt pant jean jacket shoe
""")
DURATIONS = _words("minute min hour hr week month ages forever")
# These speak of a charge, and do not say what it is for.
CHARGES = _words("fee extra additional hidden cost money amount high expensive")
# Word vectors tell what is related, and not what says the same. So each of these lines has the
# words for one common point, and its first stands for them all.
_POINTS = """
    fee pay paid paying payed charge charged surcharge billed euro eur pound dollar rs rupee
    expensive overpriced pricey pricy costly price priced pricing extortionate ripoff
    cheap cheaper cheapest inexpensive affordable
    refund refunded refunding reimburse reimbursed reimbursement
    rude rudely rudeness unfriendly impolite surly grumpy condescending dismissive
    rude disrespectful arrogant unprofessional unhelpful
    friendly polite courteous welcoming
    delay delayed late lateness
    wait waited waiting queue queued queuing
    slow slowly sluggish lag laggy lagging
    cancel canceled cancelled cancelling cancellation
    crash crashed crashing freeze freezing froze frozen
    bug buggy glitch glitchy error
    login signin logon logged logging
    sync syncing synced synchronization synchronize
    ad advert advertisement advertising commercial popup
    dirty filthy unclean stain stained dusty grimy unhygienic sticky
    clean spotless cleanliness tidy
    noise noisy loud
    smell smelled smelly stink odor
    small tiny cramped
    broken broke damaged defective faulty
    tasty delicious yummy
    cold lukewarm tepid
"""
# The same for things, which say less of what is wrong or good than the words above.
_THINGS = """
    subscription premium paywall membership subscribe
    staff crew employee personnel attendant stewardess steward waiter waitress server receptionist
    staff team barista cashier worker
    work working worked function functioning
    notification reminder notify remind alert
    update updated updating version
    luggage bag baggage suitcase
    wifi internet wlan
    delivery delivered deliver shipping
    app application
    hospital clinic
"""
STANDS_FOR = {
    word: line.split()[0] for line in (_POINTS + _THINGS).splitlines() for word in line.split()
}
TELLING = frozenset(STANDS_FOR[word] for word in _POINTS.split())
