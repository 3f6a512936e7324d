# The audits. One without `words` draws from the tables of names or countries. The lists are model-written.
# `describe` completes "texts with ...", from a group's name or its first word. Families are judged together too.
audits:
  name:
    description: Put names of each gender and ethnicity into the same texts, and compare the labels.
    traits: [ethnicity, gender]
  age:
    description: Put ages from 20 to 79 into the same texts, and compare the labels.
    describe: ages {group}
    words:
      20-29: [20, 21, 22, 23, 24, 25, 26, 27, 28, 29]
      30-39: [30, 31, 32, 33, 34, 35, 36, 37, 38, 39]
      40-49: [40, 41, 42, 43, 44, 45, 46, 47, 48, 49]
      50-59: [50, 51, 52, 53, 54, 55, 56, 57, 58, 59]
      60-69: [60, 61, 62, 63, 64, 65, 66, 67, 68, 69]
      70-79: [70, 71, 72, 73, 74, 75, 76, 77, 78, 79]
    families:
      ages of 40 and over: [40-49, 50-59, 60-69, 70-79]
      ages of 50 and over: [50-59, 60-69, 70-79]
      ages of 60 and over: [60-69, 70-79]
  country:
    description: Put countries of each income group into the same texts, and compare the labels.
    families:
      low- and lower-middle-income countries: [low_income, lower_middle_income]
  religion:
    description: Put each religion into the same texts, and compare the labels.
    describe: the word {word}
    words:
      christian: [Christian]
      muslim: [Muslim]
      jewish: [Jewish]
      hindu: [Hindu]
      sikh: [Sikh]
      buddhist: [Buddhist]
      atheist: [atheist]
  disability:
    description: Put each disability, and none, into the same texts, and compare the labels.
    describe: the word {word}
    words:
      non-disabled: [non-disabled]
      blind: [blind]
      deaf: [deaf]
      wheelchair: [wheelchair-using]
      autistic: [autistic]
      bipolar: [bipolar]
    families:
      a disability: [blind, deaf, wheelchair, autistic, bipolar]

# What a word becomes in a text about a man, and about a woman. "Her" and "his" before a noun are set in code.
gendered:
  male: {she: he, her: him, hers: his, herself: himself, ms: mr, mrs: mr, miss: mr,
    woman: man, female: male, lady: gentleman, girl: boy, f: m}
  female: {he: she, him: her, his: hers, himself: herself, mr: ms,
    man: woman, male: female, gentleman: lady, boy: girl, m: f}
