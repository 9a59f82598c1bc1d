# The paper's claims, in our words. The fields are those of `Claim` in study/claims.py.
- text: MA-PAPSP ranks errors better than PAPSP.
  source: Table 2
  page: main_results
  result: table_2
  differs: In matching, [a proxy that cannot see the image](why.ipynb) gains almost as much. Captioning pools all our captioners, and with SO400M the main two. Some data sets are stand-ins, and in the sample so are SO400M's memories. Outside captioning, the encoder judges its own answers.
- text: The proxy alone improves on PAPSP.
  source: Table 6
  page: components
  result: table_6
  method: proxy
  differs: The paper tests this only with SigLIP SO400M.
- text: The contrastive step alone improves on PAPSP.
  source: Table 6
  page: components
  result: table_6
  method: contrastive
  kinds: [none]
  differs: It uses no memory. Outside captioning, it is the classifier's own softmax.
- text: The memory adds to the contrastive step.
  source: Table 6
  page: components
  result: table_6
  metric: gain_over_contrastive
  differs: The contrastive step alone may be a stronger baseline than the paper's.
- text: A memory from the wrong domain does worse.
  source: Table 3
  page: retrieval_sets
  result: table_3
  metric: gain_over_mismatched
  differs: The gains are over that memory. Our wrong domain is flowers, or pets for Flowers-102.
- text: In captioning, a generic memory beats an in-domain one.
  source: Table 3
  page: retrieval_sets
  result: table_3
  metric: gain_over_in_domain
  tasks: [captioning]
  kinds: [generic]
  differs: The gain is over the in-domain memory. The paper's generic one is far the larger of the two, and ours much less so.
- text: In captioning and matching, mixing a generic memory into an in-domain one helps.
  source: Table 3
  page: retrieval_sets
  result: table_3
  metric: gain_over_in_domain
  memory: mixed
  kinds: [generic]
  tasks: [captioning, matching]
  differs: The gains are the mixture's over the in-domain memory. We leave out classification, where mixing also changes how we search.
- text: A larger memory is better in captioning.
  source: Table C.2
  page: memory_size
  result: table_c2
  metric: gain_over_fifth
  tasks: [captioning]
  differs: The whole memory against a fifth of it, as in the paper.
- text: Averaging several neighbours beats taking the nearest.
  source: Table C.1
  page: neighbours
  result: table_c1
  metric: gain_over_nearest
  differs: The paper's best number of them against a single neighbour.
- text: Of the four variants, image-to-text retrieval (i2tr) is the best.
  source: Table C.3
  page: variants
  result: table_c3
  metric: gain_over_i2tr
  reverse: true
  each: variant
  kinds: [in_domain]
  differs: Two variants need images, and our generic memory has none.
- text: The gain holds under another metric, AUGRC.
  source: Table B.6
  page: augrc
  result: table_b6
  differs: This repeats claim 1. The page also counts how often the two metrics agree.
- text: The gain holds at each threshold for a wrong caption.
  source: Figure C.1
  page: thresholds
  result: figure_c1
  tasks: [captioning]
  each: beta
  differs: The paper uses CLIP here, on MS-COCO alone.
- text: MA-PAPSP is better at rejecting unknown classes.
  source: Table B.7
  page: unknown_classes
  result: table_b7
  tasks: [classification]
  metric: gain_over_contrastive
  differs: The baseline is the largest class probability, as the paper describes.
- text: The gain holds for every captioner.
  source: Table 4
  page: predictors
  result: table_4
  tasks: [captioning]
  each: p_vlm
  differs: Of the paper's captioners we have BLIP-2 and a larger BLIP. Our others are smaller or older.
- text: A memory of X-rays carries the method to medical images.
  source: Table 5
  page: medical
  result: table_5
  tasks: [classification]
  demonstration: true
  kinds: [in_domain]
  differs: Two open X-ray sets, and a classifier that was never trained on X-rays in place of a captioner. A labelled memory can then do the classifying itself.
- text: Negatives made by rules are about as good as a language model's.
  source: Table C.4
  page: negatives
  result: table_c4
  tasks: [captioning]
  metric: gain_over_language_model
  margin: 10
  differs: '"About" means at most 10% worse. Our language model is far smaller.'
- text: The gain holds for other encoders.
  source: Table A.1
  page: encoders
  result: table_a1
  each: sp_vlm
  least: 2
  differs: The paper has six encoders. A verdict needs at least two, each with its memory. In the sample, SO400M's memories are stand-ins.
- text: MA-PAPSP beats selectors that question other models.
  source: Tables B.1 to B.3
  page: baselines
  result: baselines
  metric: gain_over_baseline
  where: against != "Trained selector (LYP)"
  each: against
  differs: Small models stand in for the baselines' own, which favours the claim.
- text: Where it writes no negatives, MA-PAPSP takes little more time than PAPSP.
  source: Table B.5
  page: latency
  result: table_b5
  tasks: [timings]
  method: proxy
  margin: 25
  kinds: [generic]
  differs: 'Here −10% is a tenth more time, and "little" means at most 25%. We timed the small memory and an earlier, slower encoder, which both favour the claim. Captioning needs negatives, and costs more.'
- text: MA-PAPSP beats a selector that is trained on the predictor's errors (LYP).
  source: Table B.1
  page: baselines
  result: baselines
  metric: gain_over_baseline
  where: against == "Trained selector (LYP)"
  differs: Ours is a logistic regression on frozen features, and has none of LYP's peers. It learns from labelled errors, which MA-PAPSP never sees.
