apiVersion: v2
name: accelfit
description: A scheduler for shared GPUs and NPUs that takes the place of HAMi's, and keeps its device plugins.
version: 0.1.0
kubeVersion: ">= 1.25.0-0"
