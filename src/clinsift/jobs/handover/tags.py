"""The tags of the standard form that the rules know by name."""

NA = "NA"

GIVEN_NAMES = "PatientIntroduction_GivenNames/Initials"
LAST_NAME = "PatientIntroduction_Lastname"
AGE = "PatientIntroduction_Ageinyears"
GENDER = "PatientIntroduction_Gender"
ROOM = "PatientIntroduction_CurrentRoom"
BED = "PatientIntroduction_CurrentBed"
DOCTOR_GIVEN_NAMES = "PatientIntroduction_UnderDr_GivenNames/Initials"
DOCTOR = "PatientIntroduction_UnderDr_Lastname"
ALLERGY = "PatientIntroduction_Allergy"
CLINICIAN_GIVEN_NAMES = "Appointment/Procedure_ClinicianGivenNames/Initials"
CLINICIAN = "Appointment/Procedure_ClinicianLastname"
MEDICINE = "Medication_Medicine"
DOSAGE = "Medication_Dosage"
CONTRAPTION = "MyShift_Contraption"
PROCEDURE = "Appointment/Procedure_Description"

# Found by rule alone, so that no person's name is ever learned.
IDENTITY = frozenset({GIVEN_NAMES, LAST_NAME, AGE, ROOM, BED, DOCTOR_GIVEN_NAMES, DOCTOR})
CLINICIANS = frozenset({CLINICIAN_GIVEN_NAMES, CLINICIAN})

# Fields in which a relative's illness or medicine would be taken for the patient's.
AILMENTS = frozenset(
    "PatientIntroduction_" + name
    for name in ("AdmissionReason/Diagnosis", "ChronicCondition", "Disease/ProblemHistory")
)
PATIENTS_OWN = AILMENTS | {MEDICINE}
PERSONAL = PATIENTS_OWN | {ALLERGY, DOSAGE}

NOT_DOSES = {AGE, BED, ROOM, CONTRAPTION, "MyShift_Input/Diet", "MyShift_Output/Diuresis/BowelMovement"}

# Fields that describe a value of another field.
PARENTS = {
    **{"Medication_" + name: MEDICINE for name in ("Dosage", "Status")},
    **{"Appointment/Procedure_" + name: PROCEDURE for name in ("Status", "Day", "Time", "Ward", "City")},
}
