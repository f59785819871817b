properties:
  biomarkers:
    description: Stability and error control of the biomarkers.
    type: object
    default: {}
    additionalProperties: false
    properties:
      resamples:
        description: Refits on half of the subjects, from which stability is counted.
        type: integer
        minimum: 1
        default: 200
      fdr:
        description: The false discovery rate, within each view and claim, at which a finding passes.
        type: number
        exclusiveMinimum: 0
        exclusiveMaximum: 1
        default: 0.1
      locus_kb:
        description: How far a locus may reach to either side of its lead SNP, in kilobases.
        type: number
        minimum: 0
        default: 5000
  ancestry:
    description: Adjustment for population structure.
    type: object
    default: {}
    additionalProperties: false
    properties:
      components:
        description: Genotype principal components to add to the covariates, computed within each training set. The biomarker tests allow for ancestry without them.
        type: integer
        minimum: 0
        default: 0
