$schema: https://json-schema.org/draft/2020-12/schema
type: object
properties:
  methods:
    description: The methods to evaluate, on identical folds.
    type: array
    minItems: 1
    uniqueItems: true
    # `items` and `default` come from pamacro.methods.registry.
  objective:
    description: "`anchored` ties the pathway term to severity; `paper` is Eq. 3 as published."
    enum: [anchored, paper]
    default: anchored
  seed:
    description: Seeds the folds, the tuning design, all resampling and the simulation.
    type: integer
    minimum: 0
    default: 1
  ablation:
    description: Whether to fit the ablation rows of Table 1.
    type: boolean
    default: true
  cv:
    description: Nested, stratified cross-validation.
    type: object
    additionalProperties: false
    default: {}
    properties:
      outer: {description: Folds that measure performance., type: integer, minimum: 2, default: 5}
      inner: {description: Folds inside each training set that choose penalties., type: integer, minimum: 2, default: 5}
      repeats: {description: Times to repeat the outer folds with a new shuffle., type: integer, minimum: 1, default: 1}
  tuning:
    description: The search for penalties.
    type: object
    additionalProperties: false
    default: {}
    properties:
      points: {description: Candidates that each method may try., type: integer, minimum: 1, maximum: 1000, default: 20}
      grid:
        description: >-
          Pa-MACRO's candidates. `default` is a seeded design round the usual levels, and `paper` samples the
          paper's 10⁻⁴…10⁴. Lists under `snp`, `protein`, `imaging`, `gxe` (multiples of the noise level),
          `pqtl` or `pqtl_unlabelled` (the terms' weights) give their full product.
        default: default
        anyOf:
          - enum: [default, paper]
          - type: object
            additionalProperties: false
            minProperties: 1
            properties:
              snp: &levels {type: array, minItems: 1, items: {type: number, exclusiveMinimum: 0}}
              protein: *levels
              imaging: *levels
              gxe: *levels
              pqtl: *levels
              pqtl_unlabelled: *levels
  jobs:
    description: How the work is cut into jobs. No result depends on it.
    type: object
    additionalProperties: false
    default: {}
    properties:
      folds:
        description: Packs of folds. `auto`, a count, or `each` for one fold a job.
        anyOf: [{enum: [auto, each]}, &count {type: integer, minimum: 1}]
        default: auto
      grid_chunks:
        description: Chunks of the grid. `auto`, or a count up to one point a job.
        anyOf: [{enum: [auto]}, *count]
        default: auto
      partitions:
        description: Sets of whole chromosomes. `auto`, a count, or `chromosome` for one each.
        anyOf: [{enum: [auto, chromosome]}, *count]
        default: auto
      rounds:
        description: Genome scans that are jobs of their own. The last solve job does any further ones itself.
        anyOf: [{enum: [auto]}, *count]
        default: auto
      max_memory_gb:
        description: Refuse a study whose largest job needs more. By default, the memory of this machine in a local run.
        type: number
        exclusiveMinimum: 0
  simulation:
    description: The cohort that is simulated when there is no `data`. Effects are per standard deviation; 0 plants nothing.
    type: object
    additionalProperties: false
    default: {}
    properties:
      imaging:
        description: The simulated imaging sets to study.
        type: array
        minItems: 1
        uniqueItems: true
        items: {enum: [vbm, freesurfer]}
        default: [vbm, freesurfer]
      subjects: {description: Labelled subjects., type: integer, minimum: 20, default: 244}
      unlabelled: {description: Subjects with only genotypes and proteins., type: integer, minimum: 0, default: 300}
      snps: {description: "SNPs, in LD blocks of ten.", type: integer, minimum: 100, default: 10000}
      chromosomes: {description: Chromosomes., type: integer, minimum: 1, maximum: 22, default: 22}
      proteins: {description: Proteins., type: integer, minimum: 1, default: 146}
      regions: {description: "Regions of `vbm`. `freesurfer` has at most 82.", type: integer, minimum: 1, default: 116}
      exposures: {description: Exposures., type: integer, minimum: 1, default: 16}
      locus_effects:
        description: Each planted locus's effect on atrophy.
        <<: &effects {type: array, items: {type: number}}
        default: [0.4, 0.25, 0.25, 0.2]
      protein_effects:
        description: Each planted protein's effect on atrophy.
        <<: *effects
        default: [-0.2, 0.2, 0.3, 0.3, -0.25, 0.25]
      interaction_effects:
        description: Each planted SNP × exposure interaction's effect on atrophy.
        <<: *effects
        default: [0.35, 0.35]
      exposure_effects:
        description: The first exposures' main effects on atrophy.
        <<: *effects
        default: []
      pqtl_correlations:
        description: Correlations of the first loci with the first planted proteins.
        type: array
        items: &correlation {type: number, minimum: -1, maximum: 1}
        default: [-0.55, 0.35]
      direct_effect: {description: "Effect of locus 1 and protein 3 on severity, past imaging.", type: number, default: 0.35}
      affected_regions: {description: Regions that shrink with atrophy., type: integer, minimum: 0, default: 12}
      decoy_pqtl: {description: Correlation of a SNP–protein pair unrelated to disease., <<: *correlation, default: 0.65}
      decoy_factor: {description: Loading of fifteen proteins on a disease-free factor that imaging shares., <<: *correlation, default: 0.6}
      missing_rate: {description: Share of protein values that are missing., type: number, minimum: 0, maximum: 0.9, default: 0.0}
      genotypes:
        description: A PLINK prefix to plant on. Its subjects past `subjects` are the unlabelled ones, and its SNPs' names gain `sim_`.
        type: string
        format: path
      loci:
        description: SNPs at which to plant the first loci; by default they are drawn at random.
        type: array
        items: {type: string}
        default: []
