# The paper's study on ADNI1. Put your downloads, unedited, in downloads/ beside this file.
# Written from ADNI's public documentation and tested on invented files only: read what `pamacro check` says.
# docs/adni.md lists the files and the choices made here.
data:
  genotypes:
    path: downloads/ADNI_cluster_01_forward_757LONI
    id_pattern: '_S_0*(\d+)$'       # the .fam has PTID (011_S_0042); the tables are joined on RID (42)

  proteins:
    - path: downloads/adni_plasma_qc_multiplex_*.csv
      id: RID
      where: {Visit_Code: bl}
      keep: ["*(*)"]                # the analytes, whose names end in a unit
      not_missing: [-1, -4]         # these values are logarithms
    # - path: downloads/*CSF QC Multiplex*.csv
    #   id: RID
    #   keep: ["*(*)"]
    #   not_missing: [-1, -4]
    #   prefix: "CSF "

  imaging:
    vbm:
      path: downloads/UASPMVBM*.csv
      id: RID
      where: {RECNO: 1, VISCODE: sc}  # the 1.5 T scan before baseline, which ADNI1 codes as screening
      last: [IMAGEUID]
      labels: vbm_labels.tsv
      keep: ["*_L", "*_R", "Vermis_*"]
      missing: [-1, -4]
    freesurfer:
      path: downloads/UCSFFSX_*.csv
      id: RID
      where: {VISCODE: sc, OVERALLQC: Pass}
      last: [IMAGEUID, RUNDATE]
      labels: freesurfer_labels.tsv
      keep: ["Left-*", "Right-*", "*_thickness"]
      missing: [-1, -4]

  # Sixteen exposures. `recode` takes the downloads' numbers and the R package's words alike.
  environment:
    - path: downloads/ADNIMERGE*.csv
      id: RID
      where: {VISCODE: bl}
      labels: {AGE: age, PTEDUCAT: education}
      keep: [age, education]
      missing: [-1, -4]
    - path: downloads/MEDHIST*.csv
      <<: &screening {id: RID, where: {VISCODE: sc}, missing: [-1, -4]}
      labels: {MH13ALLE: drug_sensitivity, MH14ALCH: alcohol_abuse, MH16SMOK: smoking, MH4CARD: cardiovascular}
      keep: [drug_sensitivity, alcohol_abuse, smoking, cardiovascular]
    - path: downloads/NEUROEXM*.csv
      <<: *screening
      labels:
        NXVISUAL: visual_impairment
        NXAUDITO: auditory_impairment
        NXTREMOR: tremor
        NXMOTOR: motor_weakness
        NXGAIT: abnormal_gait
      keep: [visual_impairment, auditory_impairment, tremor, motor_weakness, abnormal_gait]
      recode:
        NXVISUAL: &present {1: 0, 2: 1, Absent: 0, Present: 1}
        NXAUDITO: *present
        NXTREMOR: *present
        NXMOTOR: &abnormal {1: 0, 2: 1, Normal: 0, Abnormal: 1}
        NXGAIT: *abnormal
    - path: downloads/MODHACH*.csv
      <<: *screening
      labels: {HMSTROKE: stroke, HMHYPERT: hypertension}
      keep: [stroke, hypertension]
      recode:
        HMSTROKE: {0: 0, 2: 1, Absent: 0, Present - 2 points: 1}
        HMHYPERT: {0: 0, 1: 1, Absent: 0, Present - 1 point: 1}
    - path: downloads/VITALS*.csv
      <<: *screening
      recode:                       # each row's unit, as kilograms and as metres
        VSWTUNIT: {1: 0.45359237, 2: 1, pounds: 0.45359237, kilograms: 1}
        VSHTUNIT: {1: 0.0254, 2: 0.01, inches: 0.0254, centimeters: 0.01}
      derive:
        bmi: VSWEIGHT * VSWTUNIT / (VSHEIGHT * VSHTUNIT) ** 2
      labels: {VSBPSYS: systolic_pressure, VSBPDIA: diastolic_pressure}
      keep: [bmi, systolic_pressure, diastolic_pressure]

  clinical:
    path: downloads/ADNIMERGE*.csv
    id: RID
    where: {VISCODE: bl}
    missing: [-1, -4]

diagnosis: DX
classes: [CN, MCI, Dementia]
scores: [ADAS13, MMSE, RAVLT_immediate]

# The paper reports no adjustment. For findings of your own, consider:
# covariates: [PTGENDER, ICV]
# ancestry: {components: 5}

genotype_filters:
  min_maf: 0.05
  max_missing: 0.05
  min_hwe_p: 1.0e-6
  autosomes_only: true
  # The paper used 10,000 SNPs and does not list them. To narrow the array, whose positions are hg18:
  # regions: [19]
  # extract: snps.txt
