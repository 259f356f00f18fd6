"""The names that the tables of `lang/CODE/handover` may use. The English files say what each is for."""

WORD_LISTS = """
    admitted after_count after_lead after_name after_place after_volume after_years air allergen_tails allergens
    allergy_short_forms allergy_words also_names also_plain and angles any_linking around_status articles asides
    asking asking_for asking_whether back back_references bed_letter before_back before_count before_lead before_name
    before_one before_quantity before_slip before_thing being being_on but changes child_words clinician_leads
    clock_leads conditions continuing contrasts copulas decades deciding dependent determiners doctor_roles
    doctor_titles doctors dose_units doubts drugs_only earlier earlier_dose elsewhere elsewhere_on_ward embedding
    empty ends_reading events every exceptions explaining female_letters female_nouns female_pronouns female_relatives
    female_titles fillers for former_leads fronted function given_particles giving glue going half half_litre handover
    hedges hesitations i_think if imperatives in in_corrections in_lists in_turn introducing is joints lead_ins limits
    linking list_joiners looking_back lying male_letters male_nouns male_pronouns male_relatives male_titles
    mere_reactions moments months moved name_particles name_words named_things negation_endings negations neighbouring
    new_leads next_door no no_other no_oxygen none not not_imperative not_in_force not_names not_now not_owed not_yet
    not_yet_decided nought now number_goes_on number_links number_signs object_leads object_pronouns objects of on
    oneself open_ends openers or ordering other other_times out_of over owed owning parents passed past_age past_verbs
    patient patient_verbs perfect place_letters plain_leads plan planning please plural_endings point present
    reaction_leads reactions rechecks relatives reporting results retracting scoring sex since spans speakers speaking
    staff subjects supplying sure_retracting surgeon_leads targets teams telling the time_leads to towards treating
    trimmed turning under unfinished units unsettled updating verb_endings verbs ward_doctors was was_in watching
    weak_titles when whereabouts who with_medicine withdrawals yes
""".split()

CONCEPTS = """
    abnormal admitted> allergy> allied amount await> body caution> chronic city complaint> concern condition copula
    day device diet discharge done> drug earlier effect filler frequency given> help history> lab measure medic mind
    mobility need> negation obs output oxygen plan> possessive procedure relative request> review risk route sample
    selfcare sign skin span speaker steady subject sugar test time turn ward workup
""".split()
MEASURED = frozenset({"measure", "sugar", "lab"})  # the concepts that a number may be a value of

CUES = """
    aged allergic_to allergy another bed correction infant_age naming new_patient nickname no_allergy onward room
    speaker swapped under unknown_allergy years years_old
""".split()

MEASURE_ROLES = ("name", "short", "topic", "other", "unit")
RESUSCITATION = ("full", "dnr", "limited", "ceiling", "topic", "other")
HINTS = ("clipped", "tail", "lone", "act", "stance", "idiom", "stem", "other")

# Lists that are made of others, or that take others in.
UNIONS = {
    "titles": ("doctor_titles", "male_titles", "female_titles"),
    "pronouns": ("male_pronouns", "female_pronouns"),
    "nouns": ("male_nouns", "female_nouns"),
    "gender_letters": ("male_letters", "female_letters"),
    "kin": ("relatives", "male_relatives", "female_relatives"),
    "kin_or_staff": ("kin", "staff"),
    "people": ("kin", "titles", "nouns", "patient"),
    "any_glue": ("glue", "fillers", "nouns"),
    "never_names": ("titles", "pronouns", "kin", "numbers", "not_names", "any_glue", "staff", "units", "teams"),
    "slip_hints": ("no", "or", "fillers"),
    "in_retractions": ("retracting", "fillers"),
    "allergy_news": ("allergens", "allergy_words", "allergy_short_forms"),
    "openers": ("openers", "joints"),
    "empty": ("empty", "function", "fillers", "openers", "pronouns"),
    "clause_starts": ("openers", "before_lead", "subjects", "please"),
    "in_amounts": ("decades", "point", "half_litre"),
    "in_reactions": ("reactions", "reaction_leads", "articles", "and"),
    "any_linking": ("any_linking", "linking"),
    "any_unsettling": ("unsettled", "negations", "not_in_force", "kin", "not_yet_decided"),
}
