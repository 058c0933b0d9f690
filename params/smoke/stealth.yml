study: stealth
networks: [cora]
architectures: [gcn, graphsaint]
rates: [0.005]
neutral_rates: [0.02, 0.4]
primed_rate: 0.003
covert_shares: [0.7]
checkpoints: 1
probes: 5
epochs: 3
repeats: 1
