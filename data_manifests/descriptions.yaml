# Verdicts on the sentences in descriptions.json. They are model-labelled: a language model gave them
# from the photographs, before it saw any score. A wrong one is followed by what is wrong with it.
cat:
  right:
    - The image depicts a cat with a distinctive and striking appearance.
    - The cat is positioned centrally in the frame, with its head turned slightly to the right.
    - The cat has a distinctive striped pattern on its face, which is primarily brown with darker brown stripes running horizontally across its face.
    - The cat's nose is a prominent feature, with a small, orange-pink nose.
  wrong:
    The stripes are quite pronounced, and the cat's eyes are a deep, piercing blue, with the eyes being slightly larger than the pupils.: its eyes are green
  unclear:
    - The fur on the cat's face is a mix of brown and black, with the black being darker and more prominent.
coffee:
  right:
    - The image depicts a wooden table with a cup of coffee on it.
    - The cup is placed on a saucer, which is also on a wooden surface.
    - The cup is filled with a light brown liquid, likely coffee, and is positioned in such a way that the saucer is slightly tilted to the right.
  wrong:
    The saucer is a bright orange color, and the cup is a light brown color, matching the color of the saucer.: the cup is red and white
  unclear:
    - The table is made of a dark wood, which gives it a rustic and aged appearance.
    - The surface of the table is smooth and polished, with a slight sheen that reflects the light.
motorcycle:
  right:
    - The image depicts a motorcycle parked in what appears to be a garage or workshop.
    - The motorcycle is parked on a flat surface, possibly concrete or a similar material, with a wooden deck or railing in the background.
  wrong:
    The motorcycle is a vintage model, likely from the 1920s or 1930s, with a classic design featuring a single-cylinder engine and a saddlebag.: it is far newer, and has no saddlebag
    The front wheel is turned to the left, and the rear wheel is turned to the right.: a rear wheel does not turn
  unclear:
    - The motorcycle has a black leather seat and a black leather handlebar.
astronaut:
  right:
    - The image depicts a woman standing in front of a flag, which is prominently displayed in the background.
    - The woman is wearing an orange space suit, which is designed to protect her from the harsh environment of space.
  unclear:
    - The space suit has several patches and insignias on it, including one that features a blue and white emblem with the words "NASA" and "Space Shuttle" written on it.
    - The space suit also has a red and white emblem on the left side, which is likely a symbol representing the United States of America.
flower:
  right:
    - The flower is a large, spherical flower with a light orange color.
    - The petals of the flower are uniform in size and shape, with a dense pattern of small, evenly spaced petals.
  wrong:
    The center of the flower is a cluster of small, round pistils, which are the reproductive parts of the flower.: the centre holds petals
    The pistils are surrounded by a ring of stamens, which are the male reproductive parts of the flower.: no stamens show
    The pistils are connected to the stamens by a thin, white filament.: there is no filament
  unclear:
    - The image depicts a close-up view of a single flower, which is the central focus of the image.
photographer:
  right:
    - The man is holding the camera with both hands, and his body is slightly turned to the side, suggesting that he is looking directly at the camera.
    - The camera is mounted on a tripod stand, which is positioned in front of the man.
    - The tripod stand is made of metal and has a sturdy construction, suitable for holding a large camera.
  wrong:
    He is also wearing a black shirt and a white tie.: his shirt is white
  unclear:
    - The image depicts a man standing in front of a camera, likely a professional camera, mounted on a tripod stand.
    - The man is dressed in a formal outfit, including a suit jacket, tie, and gloves.
pagoda:
  right:
    - The image depicts a traditional Chinese pagoda, which is a prominent architectural structure in China.
    - The pagoda is characterized by its distinctive red and green colors, which are often associated with the country's rich cultural heritage.
  wrong:
    The pagoda is built with a combination of wood and stone, with the roof made of red tiles and the walls made of green tiles.: the walls are red
  unclear:
    - The roof is adorned with intricate carvings, and the walls are adorned with traditional Chinese motifs, including dragons and phoenixes.
    - The pagoda is situated in a serene and picturesque setting, with a clear blue sky and a calm sea visible in the background.
rocket:
  right:
    - The image depicts a rocket launch scene, likely taken during the night sky.
    - The rocket is equipped with a large, cylindrical nose cone, which is designed to provide stability and stability to the rocket.
  wrong:
    The rocket is positioned in the center of the image, with its nose pointing towards the upper left quadrant of the image.: it points straight up
    The rocket is white and has a sleek, aerodynamic design, with a prominent nose cone and a tail fin.: it has no fin
  unclear:
    - The rocket is surrounded by a dark sky, with a few stars visible in the background.
    - The nose cone is painted in a bright, contrasting color, which helps to stand out against the dark background.
officer:
  wrong:
    The image depicts a person wearing a military uniform, specifically a black military cap with a white band and a blue band.: the cap has no blue band
    The cap has a distinctive design, with a large, circular emblem on the front, which is a red, white, and blue ribbon.: the emblem is an eagle and a shield
    The cap is adorned with several medals and pins, including one that features a white ribbon and a blue ribbon, which are typical of military uniforms.: the ribbons are on her jacket
    The person is standing in front of a flag, which is predominantly red with white stars and blue stripes.: the stars are on blue, and the stripes are red
coins:
  right:
    - The image depicts a collection of coins, likely from the ancient Greek or Roman era, arranged in a grid pattern.
    - The coins are of different sizes and denominations, with some being larger and others smaller.
    - The coins are arranged in a grid pattern, with each coin occupying a specific space within the grid.
  wrong:
    The coins are predominantly silver, with some gold or bronze accents, indicating a possible use of coinage.: the photograph is gray
