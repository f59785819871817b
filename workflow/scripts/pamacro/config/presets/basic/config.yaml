# Paths are relative to this file. Delete what you do not have: only imaging and one outcome are required.
# `pamacro check --configfile config.yaml` reads everything and says what is kept. docs/config.md has every key.
data:
  genotypes: genotypes/cohort       # a PLINK prefix; for one fileset per chromosome, genotypes/chr*
  proteins: proteins.csv            # one row per subject, the id first; or an Olink export
  imaging:                          # each entry is one study, in results/<name>/
    vbm: vbm.csv
    # freesurfer: [aseg.tsv, lh.aparc.tsv, rh.aparc.tsv]
  environment: exposures.csv        # every column is an exposure; text is encoded as categories
  clinical:                         # any table can be a mapping like this
    path: clinical.csv
    # id: subject                   # if the ids are not in the first column
    # where: {visit: baseline}      # if subjects have several rows
    # missing: [-9, 999]            # your codes for a missing value
  # unlabelled:                     # a second cohort, without outcomes
  #   genotypes: other/cohort
  #   proteins: other/proteins.csv

# Columns of the clinical table.
diagnosis: DX
classes: [CN, MCI, Dementia]        # mildest first
scores: [ADAS13, MMSE]
# covariates: [age, sex]
# groups: family                    # a group never straddles folds, and is a random effect in the tests

# genotype_filters: {min_maf: 0.01, max_missing: 0.1, min_hwe_p: 1.0e-6}
# ancestry: {components: 5}         # for predictions in a cohort of mixed ancestry
# cv: {outer: 5, inner: 5, repeats: 1}
# seed: 1
