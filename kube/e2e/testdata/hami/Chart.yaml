apiVersion: v2
name: hami
description: A stand-in for HAMi's chart, with the objects, names and values of v2.10.0 that a move relies on.
version: 2.10.0
