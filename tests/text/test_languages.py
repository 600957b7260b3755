"""The tokenizer beside ICU's word breaker. docs/tokenizer.md lists where they differ."""

import re
import unicodedata
from pathlib import Path

import pytest
from icu4py.breakers import WordBreaker

from sparknlp_embed import Tokenizer
from sparknlp_embed.config.values import LANGUAGES

SENTENCES = {
    "am": "ዛሬ ወደ ገበያ ሄድኩ። ቡና፡እና ዳቦ ገዛሁ። ዋጋው 25 ብር ነው።",
    "ar": "ذهبتُ إلى السوق اليوم. اشتريت ٣ كتب، وقرأتها كلها! هل تحب القراءة؟",
    "bn": "আমি আজ বাজারে গিয়েছিলাম। সেখানে ৩টি বই কিনেছি। তুমি কেমন আছ?",
    "bo": "ང་བོད་སྐད་སློབ་ཀྱི་ཡོད། དེ་རིང་གནམ་གཤིས་ཡག་པོ་འདུག",
    "ca": "El col·legi és tancat. Vam comprar una novel·la il·lustrada. L'aigua és freda.",
    "cs": "Příliš žluťoučký kůň běžel. „Kde je nádraží?“ Vlak jede v 7 hodin.",
    "de": "Die Straße ist 3,5 km lang. „Geht's dir gut?“ Er schrieb eine E-Mail, z.B. heute.",
    "el": "Ο ΔΡΟΜΟΣ είναι μακρύς. Πού είναι ο σταθμός; Πήγα σ' αυτόν χθες.",
    "en": "I don´t like the 1990's, or C++. It costs $3.50 at example.org! Set max_size 😍 now.",
    "es": "¿Dónde está el niño? ¡Mañana cumple 5 años! Vive en el 2º piso.",
    "fa": "من می\u200cخواهم به خانه بروم. امروز ۳ کتاب خریدم. حال شما چطور است؟",
    "fi": "Hän asuu Jyväskylässä. EU:n päätös tuli eilen. Kuorma-auto on vaa'alla.",
    "fr": "L'école ouvre aujourd'hui. « Où est-il\u202f? » Le cœur a ses raisons.",
    "he": 'קראתי דו״ח על ג׳ירפה. צה"ל פרסם הודעה. מה שלומך היום?',
    "hi": "मैं आज बाज़ार गया। वहाँ से ३ किताबें खरीदीं। क्या आप हिन्दी बोलते हैं?",
    "hy": "Ես այսօր շուկա գնացի։ Ինչպե՞ս ես։ Գիրքը սեղանին է։",
    "it": "Un'amica è arrivata ieri. Perché non vieni? Ne vorrei un po' di più.",
    "ja": "今日は天気がいいです。コーヒーを２杯飲みました。東京タワーへ行きましょう！",
    "ka": "დღეს ბაზარში წავედი. სამი წიგნი ვიყიდე. როგორ ხარ?",
    "km": "ខ្ញុំចូលចិត្តអានសៀវភៅ។ ថ្ងៃនេះអាកាសធាតុល្អ។",
    "ko": "오늘 시장에 갔습니다. 2024년에 iPhone을 샀어요. 한국어를 배우고 있나요?",
    "lo": "ຂ້ອຍມັກກິນເຂົ້າ. ມື້ນີ້ອາກາດດີ. ຂ້ອຍດື່ມນ້ຳ.",
    "my": "ကျွန်တော် ဈေးကို သွားတယ်။ ဒီနေ့ ရာသီဥတု ကောင်းတယ်။",
    "pl": "Zażółć gęślą jaźń. Gdzie jest dworzec? Kupiłem 2 bilety do Łodzi.",
    "pt": "Não há pão amanhã. Ele deu-me um copo d'água. Está tudo bem?",
    "ru": "Мой брат ещё спит. Кто-то принёс 3 книги! Где здесь «Большой театр»?",
    "ta": "நான் இன்று சந்தைக்குச் சென்றேன். மூன்று புத்தகங்கள் வாங்கினேன். நலமா?",
    "th": "วันนี้อากาศดีมาก ฉันชอบดื่มน้ำและทำงาน คุณพูดภาษาไทยได้ไหม",
    "tr": "İstanbul'da hava ILIK. Işıklar yandı mı? Çocuklar öğleden sonra geldi.",
    "uk": "Моя сім’я живе в Києві. Їжак з'їв яблуко. Де п'ять ґудзиків?",
    "vi": "Hôm nay trời đẹp. Tôi đã mua 3 quyển sách. Bạn có khỏe không?",
    "zh": "我们在北京大学学习。今天买了3本书，花了50元！你喜欢喝茶吗？",
}


def differences():
    """The rows of the manual's table: a language, a text, ICU's words, and ours."""
    manual = (Path(__file__).parents[2] / "docs" / "tokenizer.md").read_text()
    table = manual.partition("## Differences from ICU")[2].partition("\n## ")[0]
    table = re.sub(r"<U\+(\w+)>", lambda point: chr(int(point[1], 16)), table)
    return re.findall(r"(?m)^\| (\w\w) \| `(.+?)` \| (?:`(.+?)`|nothing) \| `(.+?)` \| \w", table)


def icu_words(text, language):
    segments = WordBreaker(text, language)
    return [part for part in segments if any(unicodedata.category(c)[0] in "LN" for c in part)]


def our_words(text, language):
    named = {"language": language} if language in LANGUAGES else {}
    return Tokenizer(lowercase=False, **named).tokenize(text)


@pytest.mark.parametrize("language", SENTENCES)
def test_words_are_icus_but_for_the_listed_differences(language):
    text, expected = SENTENCES[language], []
    listed = [row[1:] for row in differences() if row[0] == language]
    for passage, icus, ours in sorted(listed, key=lambda row: text.index(row[0])):
        before, _, text = text.partition(passage)
        assert icu_words(passage, language) == icus.split(" ") * bool(icus) != ours.split(" ")
        expected += icu_words(before, language) + ours.split(" ")
    expected += icu_words(text, language)
    assert our_words(SENTENCES[language], language) == expected
    assert len(expected) > 5


def test_every_listed_difference_is_tested():
    assert {row[0] for row in differences()} <= SENTENCES.keys() and len(differences()) > 10
