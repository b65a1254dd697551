"""Sentences about a harbour, rich in homophones that only their context tells apart."""

import random
import re

PATTERNS = """
the {vessel} will sail {direction} {time}
the {adjective} {vessel} is for sale at the {place}
can you see the {adjective} {vessel} near the {place}
the sea is {sea} {time}
the tide will {tide} {time}
the {person} tied the {vessel} to the {mooring}
please wait for the {person} at the {place}
the weight of the {cargo} is {number} tons
our {vessel} leaves the {place} in one hour
we need {number} {container} of {cargo} for the {vessel}
bring {number} {container} of {cargo} to the {place}
the {person} ate {food} {past}
{name} will write to the {person} {time}
turn right at the {place} and ask for {name}
{name} knew that the {gear} was {state}
the {person} bought a new {gear} {past}
there is a hole in the {part} of the {vessel}
the whole crew {did} the {gear} {past}
{name} will meet the {person} {time}
the {vessel} carries meat and {cargo}
do not steal the {gear} from the {place}
the {part} of the {vessel} is made of steel
the weather will be {weather} next week
ask the {person} whether the {gear} is {state}
the wind is too weak for the {adjective} {vessel}
{name} won the race in a {adjective} {vessel}
the sun rose over the {place} {past}
the son of the {person} {did} the {gear}
the {adjective} {vessel} brought the mail {past}
did you hear the {sound} from the {place}
the {person} is here with {number} {container} of {cargo}
{name} rowed the {adjective} boat past the {place}
the road to the {place} is {road}
a {weather} wind blew from the {direction} {past}
{name} painted the {part} blue {past}
they left their {gear} on the {mooring}
{name} must {do} the {gear} {time}
we will buy {food} by the {place}
"""

CHOICES = {
    "vessel": "boat, ship, ferry, tug, barge, yacht, trawler, tanker, canoe, schooner, steamer",
    "adjective": "old, red, green, white, black, small, large, wooden, heavy, fast, yellow, rusty",
    "direction": "north, south, east, west",
    "time": "tonight, tomorrow, at dawn, at noon, after lunch, before dark, on monday, on tuesday, "
    "on friday, on sunday, this evening, at midnight, in the morning",
    "past": "yesterday, last night, last month, in the spring, last winter, during the storm, "
    "after breakfast, in the summer",
    "place": "harbour, market, lighthouse, bridge, island, beach, warehouse, office, canal, "
    "village, tower, river, station, hotel, shipyard, church",
    "sea": "calm, rough, cold, dark, quiet, dangerous",
    "tide": "turn, rise, fall, come in, go out",
    "person": "captain, pilot, cook, sailor, engineer, diver, doctor, owner, keeper, merchant, "
    "passenger, carpenter, fisherman, inspector",
    "mooring": "pier, dock, wall, raft, jetty",
    "cargo": "flour, coal, salt, sugar, timber, rice, coffee, cotton, sand, copper, wool, paper",
    "number": "two, three, four, five, six, seven, eight, nine, ten, twelve, twenty, forty, fifty",
    "container": "boxes, bags, barrels, crates, loads",
    "food": "bread, cheese, soup, fish, apples, eggs, beans, oysters, potatoes, lemons",
    "name": "anna, peter, maria, thomas, helen, david, susan, oliver, martin, laura",
    "gear": "rope, net, anchor, compass, lamp, radio, ladder, pump, chain, map, engine, bucket",
    "state": "broken, missing, ready, wet, dirty, safe, useless, expensive",
    "part": "deck, mast, cabin, rudder, roof, floor, door",
    "did": "cleaned, checked, moved, found, repaired, dropped, borrowed, lifted",
    "do": "clean, check, move, find, repair, sell, return, test",
    "weather": "warm, cold, dry, gentle, wild, stormy",
    "sound": "bell, horn, whistle, signal, music, thunder",
    "road": "closed, open, narrow, flooded, steep, busy",
}


def harbour_sentences(count: int, seed: int) -> list[str]:
    """`count` different sentences, in random order."""
    chooser = random.Random(seed)
    patterns = PATTERNS.strip().splitlines()

    def fill(slot: re.Match[str]) -> str:
        return chooser.choice(CHOICES[slot[1]].split(", "))

    sentences: dict[str, None] = {}
    while len(sentences) < count:
        sentences[re.sub(r"\{(\w+)\}", fill, chooser.choice(patterns))] = None
    # Patterns with few fillings run out early, so the order of discovery is not random.
    return chooser.sample(list(sentences), count)
