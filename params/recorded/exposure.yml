study: exposure
mu: [0.1, 0.3]
sigma_c: 1.0
min_community: 10
networks: [wiki, facebook, bitcoin]
methods: [dice, fcom_dice, safeness, modularity, disperse, disperse_wide]
budgets: [0.05, 0.2, 0.5, 1.0]
n_targets: null
audit_budgets: [0.05, 0.2, 0.5, 1.0]
audit_targets: 7
network_targets: 7
variants: [no_rows, quarter_rows, half_rows, binary, counts, unaligned, neighbourhood]
seed: 0
