study: exposure
mu: [0.1]
sigma_c: 1.0
min_community: 10
networks: []
methods: [fcom_dice, disperse]
budgets: [1.0]
n_targets: 2
audit_budgets: [1.0]
audit_targets: 1
network_targets: 1
variants: [neighbourhood]
seed: 0
