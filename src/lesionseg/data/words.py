"""What the words of a heading or a folder's name mean, in the languages that labs often use.

These lists only spare a question. Whatever they lack is judged by its content, or asked about.
"""

import re
import unicodedata
from functools import lru_cache

from lesionseg.data.names import fold

_MARKS = re.compile(r"[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")  # accents, and the unseen
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])")


def plain(text: str) -> str:
    """Without capitals and accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", fold(text))))


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """The runs of letters and of digits: `PatientNo_07` is patient, no, 07."""
    return tuple(re.findall(r"\d+|[^\W\d_]+", plain(_HUMPS.sub(" ", text))))


def _any(listed: str) -> str:
    return f"(?:{'|'.join(plain(listed).split())})"


_SPLITS = {
    "train": "train training learn learning entraînement apprentissage entrenamiento treino "
    "treinamento addestramento allenamento trening treningowy eğitim träning обучение обучающая "
    "uczący 训练 訓練 学習 훈련 학습",
    "val": "val valid validate validation validierung validación validação validazione convalida "
    "validatie validering walidacja walidacyjny doğrulama валидация 验证 驗證 検証 검증",
    "test": "test testing holdout heldout prueba pruebas teste testowy тест тестовая 测试 測試 "
    "テスト 테스트",
}
_SPLIT = {
    # In `trainx` and `y_test`, x is the photographs and y the masks.
    split: re.compile(
        f"[xy]?{_any(listed)}" + _any("s? s?(?:set|data|daten|menge) 集 imgs? images? masks? [xy]")
    )
    for split, listed in _SPLITS.items()
}
_NNUNET = re.compile(r"(?:images|labels)(tr|ts)")

_ID = _any(
    "id ids no nr n num number nummer numero name nom nome nombre code codigo key uid uuid hash "
    "identifier identifiant pseudonym anon de du del do da номер 编号 号 番号"
)
PATIENT = _any(
    "patient(?:en|e|in)? paciente paziente pacjent pacient hasta potilas пациента? 患者 病人 환자 "
    "subject sujet sujeto soggetto proband(?:en)? participante? teilnehmer person persona "
    "individual donor mrn nhs ipp"
)
# One person may have several of these.
_CASE = _any("case caso cas fall lesion läsion lesão lesione laesie 病例")
_PATIENT_HEADING = re.compile(rf"{_ID}*(?:{PATIENT}|medicalrecord|pid|pat|pt|subj){_ID}*")
_CASE_HEADING = re.compile(rf"{_ID}*(?:{_CASE}|(?:study|exam|visit|encounter)(?={_ID})){_ID}*")
_GROUP_HEADING = re.compile(rf"group{_ID}*")
# Whatever else these hold, as `site_patient_id` and `date_of_birth` do, they may say who it is.
_PERSONAL_HEADING = re.compile(
    rf"birth|geburt|\b{PATIENT}(?: label)?$|\b(?:{PATIENT}|{_CASE}) ?{_ID}\b"
    rf"|(?:hospital|clinic|klinik|biopsy|histo\w*|patholog\w*) {_ID}$"
)
_SPLIT_HEADING = re.compile(r"(?:data(?:set)?)?(?:split|subset|partition)(?:name)?|set")

_PATH = _any("path file filename name id url pfad datei dateiname")
_IMAGE = _any(
    "images? imgs? photos? photographs? pictures? inputs? bild bilder fotos? imagen imagenes "
    "imagem imagens immagine immagini изображение 图像 图片 画像"
)
_MASK = _any(
    "masks? segmentations? seg gt groundtruths? outlines? annotations? labels? maske masken "
    "masques? máscaras? maschera maschere masker maska маска 掩码 マスク"
)
_IMAGE_HEADING = re.compile(rf"{_PATH}*{_IMAGE}{_PATH}*|file(?:name|path)?|path|datei|fichier")
_MASK_HEADING = re.compile(rf"{_PATH}*{_MASK}{_PATH}*")

# Says what a file is, and nothing about whose.
GENERIC = re.compile(rf"{_IMAGE}|{_MASK}|data|dataset|jpe?g|png|tiff?|ground|truth|and|tr|ts")
VISIT = re.compile(
    _any("visite?s? visita besuch termin session ses timepoint tp baseline followup week month day")
)
# Many patients share these, so they are neither a group nor a split.
ATTRIBUTE = re.compile(
    _any(
        # of a person
        "age alter edad età idade wiek leeftijd возраст 年龄 年齢 sex sexe sexo sesso gender "
        "geschlecht geslacht пол 性别 性別 male female man woman homme femme männlich weiblich "
        "fitzpatrick fst skin phototype hauttyp ethnicity race hx history "
        # of a lesion
        r"dx diagnos\w* диагноз 诊断 class classe clase klasse category type typ tipo label target "
        r"melano\w* mel n[ae]e?v(?:us|i|o|os|us)? nv benig\w* malig\w* bcc bkl akiec df vasc scc "
        r"kerato\w* seborrh\w* carcinom\w* atypical dysplastic normal other unknown histo\w* "
        r"patholog\w* biopsy breslow thickness grade stage lo[ck]ali[sz]\w* location anatom\w* "
        "body region side left right head neck face scalp back chest trunk torso abdomen arm leg "
        r"hand foot extremity size diam diameter area mm fraction a?symmetr\w* colou?rs? border "
        r"pigment\w* dots globules streaks regression veil ulcer\w* "
        # of a photograph, or of its outline
        r"width height pixels? resolution format camera kamera device scanner modality dermo\w* "
        r"dermato\w* clinical polari[sz]\w* magnification zoom quality hair ruler "
        r"annotat\w* rater reader expert author licen[cs]e attribution copyright notes? "
        r"comments? remarks? description kommentar bemerkung\w* status confidence review "
        # of where and when it was taken
        "sites? cent(?:er|re|ro) zentrum clinic klinik hospital institution country source "
        "dcim canon nikon apple dataset part batch export original originals raw isic ham "
        r"date \w*datum fecha year month day time timestamp"
    )
)
# Names a division of a dataset, but does not say which part is which.
DIVISION = re.compile(_any("sets? splits? subsets? partitions? folds? cv eval evaluation dev"))


def joined(text: str) -> str:
    return "".join(words(text))


def split_named(text: str) -> str | None:
    """The split that a name states, as in `train`, `Validation_Data`, `val2017` or `imagesTs`."""
    if nnunet := _NNUNET.fullmatch(plain(text)):
        return "train" if nnunet[1] == "tr" else "test"
    if joined(text) in ("trainval", "trainvalid"):
        return "train"
    found = {split_word(word) for word in (*words(text), joined(text))} - {None}
    return found.pop() if len(found) == 1 else None


@lru_cache(maxsize=4096)
def split_word(word: str) -> str | None:
    return next((split for split, pattern in _SPLIT.items() if pattern.fullmatch(word)), None)


@lru_cache(maxsize=4096)
def heading_kind(heading: str) -> str | None:
    """image, mask, patient, case, group, split or attribute, if the heading says which."""
    for kind, pattern in (
        ("image", _IMAGE_HEADING),
        ("mask", _MASK_HEADING),
        ("patient", _PATIENT_HEADING),
        ("case", _CASE_HEADING),
        ("group", _GROUP_HEADING),
        ("split", _SPLIT_HEADING),
    ):
        if pattern.fullmatch(joined(heading)):
            return kind
    found = words(heading)
    if _PERSONAL_HEADING.search(" ".join(found)):
        return None
    return "attribute" if any(map(ATTRIBUTE.fullmatch, found)) else None
