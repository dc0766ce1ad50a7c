"""Model-written regular expressions for the phrases of chat models' preambles and refusals.

Each list covers the same languages. The syntax is common to `re` and RE2, and matching ignores case.
"""


def _join_alternatives(*lines: str) -> str:
    return f"(?:{'|'.join(lines)})"


#: Stems of "translate" and "translation".
TRANSLATE = _join_alternatives(
    "translat|übersetz|tradu[cçiztd]|vertal|vertaal|översätt|oversæt|oversett|käännö|käänt[äa]ä|tłumacz",
    "p[řr]eklad|p[řr]elož|fordít|çevir|prijevod|prevod|preve[sd]|terjemah|þýð|μετ[αά]φρ[αά]",
    "(?:bản|phiên) dịch|dịch (?:sang|câu|đoạn|văn bản|nội dung|thuật|được)",
    "перевод|перевед|перевести|переклад|перекласти|превод|преве[дж]|תרג[וםמ]|ترجم|अनुवाद|অনুবাদ|แปล|번역",
    "[翻和英意直語通]訳|(?:^|[^いし])訳[すせさし文]|(?:^|[^编編])[译譯]",
)
#: "Here is", "the following".
HERE_IS = _join_alternatives(
    r"\bhere(?:['’]s| is| are)|\bbelow is|\bhier (?:ist|sind|kommt|is|die|eine)\b|\bvoici|\bvoilà|\blautet",
    r"\baqu[ií] (?:está|tienes?|tens|vai?\b)|\ba continuación|\bsegue\b|\becco\b|\biată|här är|\bher er\b",
    r"\btässä|\boto\b|\bzde je|\btady je|\btu je|\bevo\b|íme|\bitt van|[iİ]şte|\bberikut|đây là|hér er",
    "ορίστε|вот |ось |ето |הנה|להלן|إليك|فيما يلي|यहाँ|यह रहा|এখানে|นี่คือ",
    "以下|こちらが|次の(?:よう|通り|とおり)|如下|这是|這是|下面是|다음은|다음과 같",
)
APOLOGY = _join_alternatives(
    "sorry|apologi[sz]e|unfortunately|tut mir leid|leider|entschuldig|désolé|malheureusement|lo siento",
    "lament|ho sento|desculp|sinto muito|dispiace|spiacente|pare rău|spijt me|helaas|tyvärr|ledsen|beklager",
    "valitettavasti|pahoillani|przepraszam|przykro mi|omlouvám|bohužel|je mi líto|sajn[aá]|üzgünüm|žao mi",
    "maaf|xin lỗi|því miður|λυπάμαι|извин|простите|к сожалению|вибач|на жаль|съжалявам|מצטער|آسف|عذر|متأسف",
    "क्षमा|माफ|खेद|দুঃখিত|ขออภัย|申し訳|すみません|ごめん|抱歉|对不起|對不起|죄송|미안",
)
#: "I cannot".
INABILITY = _join_alternatives(
    r"\bi (?:can ?not|can['’]t|won['’]t|will not)|\bi(?: am|['’]m) (?:unable|not able)",
    r"\b(?:ich kann|kann ich)\b[^.!?]{0,80}(?:nicht|kein)|\bje ne (?:peux|suis pas en mesure)|\bno puedo",
    r"\bno puc\b|\bnão (?:posso|consigo)|\bnon posso|\bnu pot\b",
    r"\b(?:ik kan|kan ik)\b[^.!?]{0,80}(?:niet|geen)",
    r"\b(?:j[ae]g kan|kan j[ae]g) (?:tyvärr |desværre |dessverre )?(?:inte|ikke)|\ben (?:voi|pysty)\b",
    r"\bnie mogę|\bnem[ouůô]+[hž]e?[um]|\bnem tud|\bne mogu|em[ei]yorum|amıyorum|[ae]m[ae]m\b",
    r"\bsaya tidak (?:dapat|bisa|boleh)|tôi không thể|ég get ekki|δεν μπορώ|не могу|не можу|не мога",
    "(?:לא|איני|אינני) (?:יכול|אוכל)|لا (?:يمكنني|أستطيع)|نمی.?توانم|नहीं कर सकत|পারছি না|ไม่สามารถ",
    "できません|できかね|いたしかね|我(?:无法|無法|不能)|[无無]法(?:翻|提供)|수 없",
)
#: The object of a refusal that does not mention translation. "Help" alone is common in dialogue.
REQUEST = _join_alternatives(
    r"request|(?:help|assist)(?: you)? with|anfrage|dieser? bitte|(?:dabei|damit|hierbei) (?:\w+ )?nicht",
    r"(?:cette|votre) demande|aider (?:avec|pour)|solicitud|petici[oó]|a[yj]ud\w* (?:con|com|amb)\b",
    r"(?:es[st]e|seu) pedido|solicitaç|richiesta|aiut\w* (?:con|in)\b|ajut\w* cu\b|verzoek|pyyntö",
    r"hj[äæe]lp\w*(?: \w+){0,2} med\b|(?:w tym|s t[íý]m) pom|pom[oóô][cgzž]\w* (?:w|s) t|prośb|kérés",
    r"bu konuda|permintaan|yêu cầu|beiðni|αίτημα|запрос|запит|помо[чгщ]\w* (?:\w+ )?[сз] (?:эт|ц|т)",
    "בקשה|طلب|درخواست|अनुरोध|অনুরোধ|คำขอ|リクエスト|ご依頼|それ.{1,6}お手伝い|请求|請求|协助|協助|요청",
)
#: "As an AI", "as a language model".
SELF_DESCRIPTION = _join_alternatives(
    r"\bas an? (?:ai\b|(?:large )?language model)|\bals (?:ki\b|ai\b|sprachmodell|taalmodel)",
    r"\ben tant qu['’e] ?(?:ia\b|modèle de langage)",
    r"\bcom[oe] (?:una? |uma? )?(?:ia\b|modell?o (?:de |di )?l[ei]ngu)",
    "как (?:ии|языковая модель)|(?:ai|言語モデル)として",
    "作[为為]一?[个個]?(?:ai|人工智能|语言模型)|언어 모델로서",
)
