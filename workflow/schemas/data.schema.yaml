# `shorthand: key` lets a bare value stand for the mapping {key: value}.
properties:
  data:
    description: The input files. Without this key, a cohort is simulated.
    default: null
    type: object
    additionalProperties: false
    properties:
      genotypes:
        description: PLINK 1 genotypes.
        $ref: "#/$defs/genotypes"
      proteins:
        description: Protein levels.
        $ref: "#/$defs/table"
      imaging:
        description: Regional measures, as `name -> table`. Each entry is one study, in `results/<name>/`.
        type: object
        default: {}
        additionalProperties:
          $ref: "#/$defs/table"
      environment:
        description: Exposures. Text columns are encoded as categories.
        $ref: "#/$defs/table"
      clinical:
        description: The table that holds the diagnosis, scores, covariates and groups.
        $ref: "#/$defs/table"
      unlabelled:
        description: A second cohort without outcomes, matched to the first by SNP, allele and protein name.
        type: object
        additionalProperties: false
        required: [genotypes, proteins]
        default: null
        properties:
          genotypes:
            description: Its genotypes.
            $ref: "#/$defs/genotypes"
          proteins:
            description: Its protein levels.
            $ref: "#/$defs/table"
          clinical:
            description: Its covariates and groups, as far as it has them.
            $ref: "#/$defs/table"
      incomplete:
        description: >-
          What happens to a subject with imaging and an outcome who has no genotypes, no proteins or no
          exposures at all. `impute` keeps them, with the training mean for that view.
        enum: [drop, impute]
        default: drop
      allow_predictors:
        description: Predictors to accept although they look like a copy of an outcome.
        type: array
        items: {type: string}
        default: []
  diagnosis:
    description: The column of `data.clinical` that holds the diagnosis.
    type: string
    default: null
  classes:
    description: The diagnoses, mildest first. Without it they are ordered by the first score, if there is one.
    type: array
    items: {type: [string, number, boolean]}
    minItems: 2
    uniqueItems: true
    default: null
  scores:
    description: The columns of `data.clinical` that hold clinical scores.
    type: array
    items: {type: string}
    uniqueItems: true
    default: []
  covariates:
    description: Columns of `data.clinical`, or exposures, to adjust for. Text columns are encoded as categories.
    type: array
    items: {type: string}
    uniqueItems: true
    default: []
  groups:
    description: A column of `data.clinical`, such as family or site. A group never straddles folds, and is a random effect in the biomarker tests.
    type: string
    default: null
  genotype_filters:
    description: Which SNPs are used. The three thresholds act on the training subjects of each fold.
    type: object
    additionalProperties: false
    properties:
      min_maf:
        description: The lowest minor allele frequency, as PLINK's `--maf`.
        type: number
        minimum: 0
        maximum: 0.5
        default: 0.01
      max_missing:
        description: The highest share of missing calls, as PLINK's `--geno`.
        type: number
        minimum: 0
        maximum: 1
        default: 0.1
      min_hwe_p:
        description: >-
          The lowest P of the exact Hardy–Weinberg test, as PLINK's `--hwe` with `include-nonctrl`. Off by
          default, since disease loci, mixed ancestry and the X chromosome all depart from equilibrium.
        type: number
        minimum: 0
        maximum: 1
        default: 0
      extract:
        description: A file of SNP ids to keep, separated by white space.
        type: string
        format: path
        default: null
      regions:
        description: >-
          Chromosomes (`19`) or ranges (`chr19:44400000-46500000`, both ends included) to keep. With
          `extract`, a SNP is kept if either names it.
        type: array
        items: {type: [string, integer]}
        default: []
      autosomes_only:
        description: Leave out chromosomes X, Y, XY and MT, which are not modelled by sex. By default they are left out unless `extract` or `regions` selects them.
        type: boolean
        default: null

$defs:
  genotypes:
    description: A PLINK prefix, a list of prefixes, or a mapping with these keys.
    type: object
    shorthand: path
    additionalProperties: false
    required: [path]
    default: null
    properties:
      path:
        description: The prefix of a .bed, .bim and .fam; or several, as a list or with `*`, for the same subjects.
        type: array
        minItems: 1
        items: {type: string, format: path}
      id:
        description: Which columns of the .fam identify a subject. `FID_IID` joins the two with an underscore.
        enum: [IID, FID, FID_IID]
        default: IID
      id_pattern:
        description: As for a table.
        type: string
        default: null
  table:
    description: A path, a mapping with these keys, or a list of either, which is joined on subject.
    type: array
    default: []
    items:
      type: object
      shorthand: path
      additionalProperties: false
      required: [path]
      properties:
        path:
          description: The file. A `*` may stand for a part of the name, such as a date, if one file matches.
          type: string
          format: path
        sheet:
          description: The sheet of a workbook that has several.
          type: string
          default: null
        header:
          description: The line that holds the column names, counted from 1. By default it is found.
          type: integer
          minimum: 1
          default: null
        id:
          description: The column of subject ids. By default the first, or `IID` after `FID`.
          type: string
          default: null
        id_pattern:
          description: >-
            A regular expression. Where it matches an id, its first group becomes the id: `_S_0*(\d+)$` turns
            `011_S_0042` into `42`.
          type: string
          default: null
        where:
          description: The rows to read, as `column -> value` or `column -> [values]`.
          type: object
          additionalProperties:
            type: array
            items: {type: [string, number, boolean]}
          default: {}
        first:
          description: >-
            Of a subject's several rows, keep the one with the lowest number or ISO date in this column. Further
            columns break ties.
          type: array
          items: {type: string}
          default: []
        last:
          description: As `first`, but keep the highest.
          type: array
          items: {type: string}
          default: []
        long:
          description: Pivots a table that has one row per subject and feature. Olink exports need no setting.
          type: object
          additionalProperties: false
          required: [feature, value]
          default: null
          properties:
            feature:
              description: The column that names the feature.
              type: string
            value:
              description: The column that holds its value.
              type: string
        labels:
          description: >-
            New names for columns: `code -> name`, or the path of a table with a header, codes in its first
            column and names in its second.
          type: [string, object]
          format: path
          additionalProperties: {type: string}
          default: null
        keep:
          description: The columns to use, by code or label; `*` and `?` are wildcards. By default all.
          type: array
          items: {type: [string, integer]}
          default: []
        drop:
          description: Columns to leave out, written as for `keep`.
          type: array
          items: {type: [string, integer]}
          default: []
        prefix:
          description: Text to put before each column's name, to tell apart files with the same columns.
          type: string
          default: ""
        missing:
          description: >-
            Codes for a missing value, besides an empty cell, `NA`, `N/A`, `#N/A`, `NaN`, `null` and `.`.
          type: array
          items: {type: [string, number]}
          default: []
        not_missing:
          description: Numbers that look like a missing code, such as -9 or 999, but are measurements.
          type: array
          items: {type: number}
          default: []
        decimal:
          description: >-
            The decimal mark. By default it is found. Once it is set, the other mark may separate thousands.
          enum: [".", ","]
          default: null
        censored:
          description: >-
            How `<8` and `>1700` are read: as the `limit`; as `half` of a lower limit, and an upper limit
            itself; or as `missing`.
          enum: [limit, half, missing]
          default: limit
        recode:
          description: "Replacements, as `column -> {old: new}`. Every value of the column must be listed."
          type: object
          additionalProperties:
            type: object
            additionalProperties: {type: [string, number, boolean]}
          default: {}
        derive:
          description: >-
            New columns, as `name -> formula`, from columns (after `recode`), numbers, `+ - * / **`, `log` and
            `sqrt`. Quote a column whose name is not a plain word.
          type: object
          additionalProperties: {type: string}
          default: {}
        log:
          description: Take the base-2 logarithm of every value, as for raw intensities.
          type: boolean
          default: false
        categorical:
          description: Exposures or covariates that are categories although they are numbers, or have over 20 levels.
          type: array
          items: {type: string}
          default: []
