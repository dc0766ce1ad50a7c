"""Normalise author names and titles for lookup."""

import re
import unicodedata

# Pairs of an old or variant kanji and its modern form.
_KANJI_VARIANTS = (
    "亞亜惡悪壓圧圍囲爲為醫医壹壱稻稲飮飲隱隠營営榮栄衞衛驛駅圓円艷艶鹽塩奧奥應応橫横歐欧毆殴鷗鴎黃黄溫温穩穏"
    "假仮價価畫画會会壞壊懷懐繪絵擴拡殼殻覺覚學学嶽岳樂楽渴渇勸勧卷巻寬寛歡歓罐缶觀観關関陷陥巖巌顏顔歸帰氣気"
    "龜亀僞偽戲戯犧犠舊旧據拠擧挙虛虚峽峡挾挟狹狭鄕郷曉暁堯尭區区驅駆勳勲薰薫徑径惠恵揭掲溪渓經経繼継莖茎螢蛍"
    "輕軽鷄鶏藝芸擊撃缺欠儉倹劍剣圈圏檢検權権獻献硏研縣県險険顯顕驗験嚴厳效効廣広恆恒鑛鉱號号國国黑黒濟済碎砕"
    "齋斎劑剤櫻桜雜雑參参慘惨棧桟蠶蚕贊賛殘残絲糸齒歯兒児辭辞濕湿實実舍舎寫写釋釈壽寿收収從従澁渋獸獣縱縦肅粛"
    "處処緖緒敍叙奬奨將将涉渉燒焼稱称證証乘乗剩剰壤壌孃嬢條条淨浄狀状疊畳讓譲釀醸囑嘱觸触寢寝愼慎晉晋眞真盡尽"
    "圖図粹粋醉酔隨随髓髄數数樞枢瀨瀬聲声靜静齊斉攝摂竊窃專専戰戦淺浅潛潜纖繊踐践錢銭禪禅曾曽雙双壯壮搜捜插挿"
    "巢巣爭争總総聰聡莊荘裝装騷騒增増臟臓藏蔵卽即屬属續続墮堕體体對対帶帯滯滞臺台瀧滝擇択澤沢單単擔担膽胆團団"
    "彈弾斷断癡痴遲遅晝昼蟲虫鑄鋳廳庁徵徴聽聴敕勅鎭鎮遞逓鐵鉄轉転點点傳伝黨党盜盗燈灯當当鬪闘德徳獨独讀読屆届"
    "繩縄貳弐惱悩腦脳霸覇廢廃拜拝賣売麥麦發発髮髪拔抜晚晩蠻蛮祕秘濱浜甁瓶拂払佛仏竝並變変邊辺邉辺辨弁瓣弁辯弁"
    "舖舗步歩穗穂寶宝豐豊沒没飜翻每毎萬万滿満默黙彌弥譯訳藥薬與与豫予餘余譽誉搖揺樣様謠謡遙遥來来賴頼亂乱覽覧"
    "龍竜兩両獵猟綠緑壘塁淚涙勵励禮礼隸隷靈霊齡齢曆暦歷歴戀恋鍊錬爐炉勞労樓楼郞郎祿禄錄録灣湾亙亘槇槙檜桧籠篭"
    "髙高﨑崎嶋島嶌島冨富峯峰淸清靑青彥彦吳呉內内戶戸尙尚姬姫蘆芦藪薮淵渕鶯鴬"
)
_KATAKANA_TO_HIRAGANA = {code + 0x60: code for code in range(0x3041, 0x3097)}
_TRANSLATION_TABLE = str.maketrans(_KANJI_VARIANTS[::2], _KANJI_VARIANTS[1::2]) | _KATAKANA_TO_HIRAGANA
# Convert Hepburn to Kunrei romanisation, and collapse long vowels.
_ROMAJI_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        ("shi", "si"),
        ("chi", "ti"),
        ("tsu", "tu"),
        ("fu", "hu"),
        ("ji", "zi"),
        ("sh", "sy"),
        ("ch", "ty"),
        ("j", "zy"),
        ("m(?=[bmp])|nn", "n"),
        ("o(?:[ou]|h(?![aeiouy]))+", "o"),
        ("uu", "u"),
    ]
]


def normalise_name(name: str) -> str:
    """Return `name` in modern kanji, hiragana and lower-case romaji, without spaces or punctuation."""
    if not name.isascii():
        decomposed = unicodedata.normalize("NFKD", name)
        name = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", decomposed))
    words = re.findall(r"[^\W_]+", name.casefold().translate(_TRANSLATION_TABLE))
    return "".join(_normalise_romaji(word) if word.isascii() else word for word in words)


def _normalise_romaji(word: str) -> str:
    for pattern, replacement in _ROMAJI_RULES:
        word = pattern.sub(replacement, word)
    return word
