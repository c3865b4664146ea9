"""Which of the facts beside a case may leave the clinic: an age, a sex and a site, and never any free text."""

import re

from bal_desktop.clinical_columns import Topic
from bal_desktop.spelling import folded

_AGE = re.compile(r"[<>≤≥]? ?\d{1,3}([.,]\d{1,2})? ?(\+|[-–] ?\d{1,3})? ?(y|yrs?|years?)?")
_SEX_WORDS = """
    m f w d x male female man woman other diverse unknown männlich weiblich divers unbekannt masculino femenino hombre
    mujer masculin féminin homme femme maschio femmina maschile femminile
"""
_SITE_WORDS = """
    left right l r upper lower anterior posterior lateral medial dorsal ventral proximal distal central inner outer mid
    front and or of the other unknown region area site special skin head neck scalp face forehead temple eye eyelid
    eyebrow nose cheek lip chin jaw ear oral mouth mucosa mucosal trunk torso chest breast abdomen back flank shoulder
    axilla groin buttock gluteal genital genitalia perianal anogenital extremity extremities limb arm forearm elbow
    wrist hand palm finger thumb nail subungual hip leg thigh knee shin calf ankle foot feet heel sole toe acral palmar
    plantar
    links rechts obere untere kopf hals gesicht stirn nase wange ohr rumpf brust bauch rücken schulter extremität
    oberarm unterarm gesäss bein oberschenkel unterschenkel fuss
    izquierdo izquierda derecho derecha superior inferior cabeza cuello cara tronco tórax espalda hombro extremidad
    brazo antebrazo mano pierna muslo pie
    gauche droit droite supérieur inférieur tête cou visage tronc thorax dos épaule membre bras main jambe cuisse pied
    sinistro sinistra destro destra superiore inferiore testa collo viso volto torace addome dorso spalla arto braccio
    gamba coscia piede
"""
_WORDS = {Topic.SEX: frozenset(_SEX_WORDS.split()), Topic.SITE: frozenset(_SITE_WORDS.split())}
_SEPARATORS = re.compile(r"[\s,/_()-]+")


def may_travel(title: str, cell: str) -> bool:
    """Return whether a fact is an age, or a sex or a site in nothing but the usual words. A name could be any other."""
    text = folded(cell)
    if title == Topic.AGE:
        return bool(_AGE.fullmatch(text))
    known = next((words for topic, words in _WORDS.items() if topic == title), frozenset())
    return all(word in known or word.removesuffix("s") in known for word in _SEPARATORS.split(text) if word)
