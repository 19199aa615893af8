- insert:
    - id: orbit
      name: orbit-dsh
