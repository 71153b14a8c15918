"""Which ICD-9-CM codes each coding edit applies to. The ranges agree with version 32 of the Medicare Code Editor."""

from coding_app.terminology.code_ranges import CodeRanges
from coding_app.terminology.scheme import AgeLimit, RuleSet

_NEWBORN = CodeRanges(
    # The perinatal chapter, without the conditions that last: maternal causes, chronic lung disease, leukomalacia.
    "760.77-760.78 762-770.6 770.8-778.5 778.7-779.6 779.8-779.9",
    # Births in or on the way to hospital, and newborn checks.
    "V20.3 V29-V30.1 V31.0-V31.1 V32.0-V32.1 V33.0-V33.1 V34.0-V34.1 V35.0-V35.1 V36.0-V36.1 V37.0-V37.1 V39.0-V39.1",
    "277.01 747.83 780.92 796.6",  # Meconium ileus, fetal circulation, crying, neonatal screening.
)
_CHILD = CodeRanges(
    "040.41 058.1 331.81 690.11-690.12",  # Infant botulism, roseola, Reye's syndrome, cradle cap.
    "259.1 313.89-313.9 783.41-783.42",  # Growth and development.
    "780.91 786.31 789.7 798.0 799.82",  # Symptoms and sudden events in infants.
    "995.5 V20.0-V20.2 V69.5 V85.5",  # Maltreatment, child health visits, insomnia, body mass percentile.
)
_MATERNITY = CodeRanges(
    "630-676 678-679",  # The pregnancy chapter, without its late effects.
    "792.3 796.5 V28.0-V28.2 V28.6-V28.8 V72.42 V89",  # Antenatal tests and findings.
    "V23-V24.0 V27 V61.6-V61.7 V91",  # Supervision, outcome of delivery, circumstances, placenta status.
)
_ADULT = CodeRanges(
    "290.0-290.4 290.9 335.20",  # Senile dementias, amyotrophic lateral sclerosis.
    "366.1 374.01 374.11 379.27",  # The ageing eye.
    "414.00-414.05 414.07 414.3 429.7 437.0 440.0-440.23 440.29-440.3 440.8-440.9",  # Atherosclerosis, infarct sequels.
    "454.0-454.2 454.9 457.0",  # Varicose veins, lymphedema after mastectomy.
    "500-501 516.5 571.0-571.3 728.6",  # Dust and smoke in the lung, alcoholic liver, Dupuytren's contracture.
    "600-602.2 602.8-602.9 606 607.84 790.93 799.81",  # Prostate, fertility and sexual function.
    "256.31 610.1 611.81-611.83 612 V23.85 V49.81 V51.0",  # Menopause, assisted pregnancy, the breast.
    "783.7 995.80-995.85 V11.4 V62.2 V71.01 V85.0-V85.4",  # Adult by title, or by service and work.
)
_FEMALE = CodeRanges(
    "614-679",  # Pelvic and genital disorders, and the whole pregnancy chapter.
    "016.6-016.7 054.11-054.12 098.15-098.17 098.35-098.37 112.1 131.01",  # Genital infections.
    "174 179-184 198.6 218-221 233.1-233.3 236.0-236.3",  # Neoplasms.
    "256 302.73 302.76 306.51-306.52 346.4 456.6 516.4 716.3 752.0-752.4",  # Hormonal, sexual and congenital.
    "792.3 795.0-795.1 795.82 796.5",  # Test findings.
    "867.4-867.5 878.4-878.7 902.55-902.56 902.81-902.82 939.1-939.2 947.4 996.32",  # Injuries and devices.
    "V10.40-V10.44 V12.21 V13.1-V13.2 V15.21 V45.51 V49.81 V84.02 V84.04 V88.0",  # History and status.
    "V22-V25.01 V25.1 V25.3 V25.41-V25.43 V25.5 V26.1 V26.31-V26.32 V26.51 V26.81",  # Pregnancy and fertility care.
    "V27-V28 V61.6-V61.7 V82.4 V89 V91",  # Delivery and antenatal screening.
    "V07.4 V50.42 V52.4 V59.7 V67.01 V72.3-V72.4 V76.11 V76.2 V76.46-V76.47",  # Other care and screening.
)
_MALE = CodeRanges(
    "600-608",  # Diseases of the male genital organs.
    "016.4-016.5 054.13 072.0 098.12-098.14 098.32-098.34 131.03",  # Genital infections.
    "175 185-187 214.4 222 233.4-233.6 236.4-236.6",  # Neoplasms.
    "257.0-257.1 257.9 302.74-302.75 456.4 752.5-752.6 752.81 758.7",  # Hormonal, sexual and congenital.
    "788.32 790.93 792.2 878.0-878.3 939.3 959.13",  # Findings and injuries.
    "V10.45-V10.49 V13.61 V26.34-V26.39 V26.52 V50.2 V76.44-V76.45 V84.03",  # History, care and screening.
)
_MANIFESTATIONS = CodeRanges(
    "284.2 289.52 289.83",  # Blood.
    "294.1 320.7 321 323.0-323.4 323.6-323.7 330.2-330.3 331.7 334.4 336.2-336.3 341.21",  # Brain and cord.
    "327.01-327.02 327.14-327.15 327.26-327.27 327.37 327.44 347.1",  # Sleep.
    "337.1 357.1-357.4 358.1 358.39 359.5-359.6",  # Nerves and muscles.
    "362.0 362.71-362.72 364.11 365.44 366.41-366.44 370.44 371.05 372.15 372.31-372.33",  # The eye,
    "373.4-373.6 374.51 376.13-376.2 380.13 380.15 382.02",  # its surroundings, and the ear.
    "420.0 421.1 422.0 424.91 425.7-425.8 443.81 456.2",  # Heart and vessels.
    "484 516.1 517 525.1 567.0 573.1-573.2",  # Lungs and digestive system.
    "580.81 581.81 582.81 583.81 590.81 595.4 598.01 601.4 604.91 608.81 616.11 616.51 628.1",  # Genitourinary.
    "711.1-711.8 712.1-712.3 713 720.81 727.01 730.7-730.8 731.1 731.8 737.4",  # Joints and bones.
    "774.0 774.31 774.5 780.61 784.52 785.52 V40.31",  # Neonatal jaundice, and symptoms of a known cause.
)
_UNACCEPTABLE = CodeRanges(
    # Conditions whose cause must be coded first.
    "199.2 238.77 279.5 353.3 358.31 365.7 370.8 414.2-414.4 415.12 423.3 440.4 449 512.82 573.5 695.5 789.51 998.02",
    "305.1 611.3 798.1-798.9",  # Tobacco use, fat necrosis of the breast, death of unknown cause.
    "V01.0-V01.6 V01.81 V01.89-V06 V07.1-V07.31 V07.4-V07.5 V07.9",  # Contacts, carriers and prophylaxis.
    "V09-V19",  # Drug resistance, personal and family history.
    "V20.1-V23 V24.1-V25.1 V25.4-V25.9 V26.1-V28 V29.3 V29.9",  # Routine care of mothers and children.
    "V30.2 V31.2 V32.2 V33.2 V34.2 V35.2 V36.2 V37.2 V39.1-V39.2",  # Born outside hospital.
    "V40.0-V40.2 V40.39-V45.6 V45.72-V46.0 V46.2-V49",  # Lasting states.
    "V50.3 V50.8-V50.9 V52.9 V53.1-V53.2 V53.4-V53.9 V54.9 V55.9 V56.2-V56.3",  # Minor procedures and fittings.
    "V57.0 V57.4-V57.81 V58.2-V58.3 V58.62-V58.65 V58.68 V58.9-V59.0 V59.7",  # Aftercare, drug use and donors.
    "V60-V61.20 V61.22-V62.83 V62.85-V64 V65.1 V65.3-V65.9",  # Social circumstances and counselling.
    "V66.5 V66.7-V66.9 V67.9-V69.3 V69.5-V69.9",  # Convalescence, paperwork and lifestyle.
    "V70.0 V70.2-V70.3 V70.6 V70.8-V70.9 V71.9 V72.1-V72.2 V72.5-V72.7 V72.84-V72.9",  # Examinations.
    "V73-V76.43 V76.45-V91",  # Screening, and further states and histories.
)

EDITS = RuleSet(
    female_only=_FEMALE,
    male_only=_MALE,
    age_limits=(
        AgeLimit("newborns (under 1 year)", 0, 0, _NEWBORN),
        AgeLimit("children (0 to 17 years)", 0, 17, _CHILD),
        AgeLimit("maternity patients (12 to 55 years)", 12, 55, _MATERNITY),
        AgeLimit("adults (15 to 124 years)", 15, 124, _ADULT),
    ),
    external_causes=CodeRanges("E000-E999"),
    unacceptable_principal=_UNACCEPTABLE,
    manifestations=_MANIFESTATIONS,
)
