"""The names of the lists in `words.tsv`, whose English file says what each is for."""

# fmt: off
WORD_LISTS = (
    "abbreviations", "adverse_effects", "after_symptom", "all_drugs", "alternatives", "at_times", "auxiliaries",
    "awaiting", "backward", "bare_objects", "before_verbs", "causes", "chain_stops", "change", "circumstances",
    "clause_joints", "clause_openers", "clinic_words", "companions", "completions", "condition_leads", "conditional",
    "conjunctions", "connectors", "date_leads", "dates", "delays", "dose_nouns", "dose_of", "drug_leads", "empty_cells",
    "exceptions", "final_lists", "formerly", "from_day", "further_drug", "future_tense", "future_time",
    "given_headings", "habitual", "history", "home_headings", "intervals", "joiners", "leading_verbs", "leaving",
    "light_verbs", "limit", "manner_verbs", "missed_leads", "modifiers", "name_filler", "name_prefixes",
    "negation_reach", "negation_stops", "neutral_headings", "next_step", "night_after_dose", "no_object", "not_doses",
    "not_duration", "not_medicine", "not_timing", "now", "object_pronouns", "occasions", "of_patient", "order_words",
    "orders", "other_activities", "part_links", "past_endings", "past_tense", "past_time", "plural_subjects", "plurals",
    "possessives", "present_tense", "present_time", "procedure_headings", "pronouns", "refusing", "relative_pronouns",
    "replacing", "resumptive", "ruled_out", "salts", "sentence_openers", "short_name_words", "sig_openers",
    "start_orders", "stay_headings", "stop_orders", "substituting", "suffixes", "taking_verbs", "thresholds", "titles",
    "tolerating", "unlisted_drugs", "until", "uptake_verbs", "ward_headings", "ward_titles", "ward_words",
)
# fmt: on
