"""Texts in which `|` marks where each later sentence begins, and odd text at random."""

from hypothesis import strategies as st

# The words alone show where these end.
PUNCTUATED = [
    "Mr. Smith served us at St. John.",
    "Mr. Smith served us at St. John. |We left.",
    "It is on Main St. |The soup is good.",
    "Dr. Lee paid 3.50 for it. |it wasn't. |Really?! |Yes",
    "The soup was great.|the bread was stale.",
    "I give it a 5.|The staff were kind.",
    'He said "never." |We left (quickly). |J. Smith came at 8 p.m. on Sunday',
    'We left. |"Never again," she said.',
    "We came at 8 p.m. |Nobody was there.",
    "Well... it was ok... |See shop.com for it.|The end",
    "Soup, bread, etc. were cold. |Try No. 5, e.g. with rice.",
    "The pie (yum!) came late. |So did I. |Sorry.",
    "菜很好。|「服务差！」|再见",
    "I <3 the soup. |It cost <5 dollars and >4.",
]
LAID_OUT = [
    "THE SERVICE WAS\nTERRIBLE AND THE FOOD WAS\nWONDERFUL.",
    "The food in New\nYork was much better.",
    "I have to say that the service was\nterrible and the food was\nwonderful.",
    "The waiter who served our table\r\nwas rude. |We went with\r\nJohn.",
    "We really enjoyed our\nmeal and we waited\n40 minutes.",
    "Good soup\n|bad bread\r\n\r\n|fine",
    "Great food\n|Slow service\n|I loved it",
    "Pros:\n|- the soup\n|- the view\n|Never again.",
    "1. Good soup\n|2. Bad bread",
    "The pizza was great.<br /><br />|The waiter was rude.<br />|Dessert was lovely.",
    "<ul><li>good soup</li><li>|bad bread</li></ul>",
    "The <b>fish &amp; chips</b> were hot&#33; |Go&nbsp;now",
]

_WORDS = [
    "the soup",
    "was",
    "great",
    "The waiter",
    "Mr",
    "cafe\u0301",
    "👍🏽",
    "好",
    "<3",
    "&",
    "<",
]
_MARKUP = ["<br />", "<b>", "</b>", '<a href="x.y">', "&amp;", "&#233;", "&#x1F44D;", "&nbsp;"]
_BETWEEN = [" ", " ", " ", "  ", ". ", "!", "\r\n", "\n\n", "\u200b", '"', "-"]
ODD_TEXT = st.lists(st.sampled_from(_WORDS + _MARKUP + _BETWEEN), max_size=30).map("".join)
