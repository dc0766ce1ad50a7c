import mtbench


def make(lang):
    return mtbench.make_method("fingerprint-pooled", lang)
