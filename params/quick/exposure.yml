study: exposure
mu: [0.1]
sigma_c: 1.0
min_community: 10
networks: []
methods: [fcom_dice, disperse, redraw, omit]
audit_budgets: [1.0]
decoys: [3]
audit_targets: 1
network_targets: 1
screen_methods: [fcom_dice, disperse]
budgets: [0.2, 1.0]
n_targets: 2
variants: [no_rows]
variant_targets: 1
seed: 0
