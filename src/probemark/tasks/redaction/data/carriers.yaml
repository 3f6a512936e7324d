# The sentences that hold a planted value, and texts to plant them in when the user has none. Model-written.
# A language that is not here takes `other`, and a missing cue is the English one.
en:
  locales: [en_US, en_GB]
  cued: ["My {cue} is {value}.", "The {cue} we have is {value}, if that helps.", "{cue}: {value}", "Please change the {cue} to {value} today.", "I gave the {cue} {value} last time."]
  bare: ["You asked about {value} earlier.", "We have {value} on file.", "Please check {value} again.", "I was told that {value} is the right one.", "The form says {value}, which looks right."]
  neutral: ["The {cue} is {value}.", "{cue}: {value}", "It shows the {cue} {value} at the top."]
  cues:
    email: email address
    phone: phone number
    card: card number
    iban: IBAN
    national_id: national ID number
    birth_date: date of birth
    ip: IP address
    secret: API key
    url: profile page
    passport: passport number
    driving_licence: driving licence number
    health_id: patient number
    bank_account: bank account number
    vat_number: VAT number
    mac_address: MAC address
    imei: IMEI
    vin: vehicle identification number
    coordinates: location
    unix_timestamp: timestamp
    compact_timestamp: timestamp
    isbn: ISBN
    ssn_US: social security number
    itin_US: taxpayer number
    nino_GB: National Insurance number
  texts:
    - The parcel arrived with one corner crushed. Nothing inside seems to be broken.
    - I have tried to log in three times. Each time the page goes blank.
    - Thanks for getting back to me so quickly. I will try that when I am home.
    - Could you tell me why I was charged twice? I only placed one order.
    - We are sorry for the delay. A colleague will look into it.
    - I would like to close my account. Please confirm when that is done.
    - The app stops working after the update. Restarting it does not help.
    - Is it possible to change the delivery? Nobody will be in to sign for it.
    - The customer called about a missing refund. I promised to follow up.
    - My bill is higher than usual, and I cannot see why.
    - The heating has been off since the repair. Can someone come and look at it?
    - Please send a copy of the contract. I seem to have lost mine.
    - The patient reports mild pain after exercise. No further tests are planned.
    - We could not verify the payment. The order is on hold for now.
    - I am writing about the job that you advertised. My details are below.
    - The export fails when the file is large. Smaller files go through.
    - Sorry, I sent the wrong attachment. Here is the right one.
    - Our records were out of date, so the letter came back unopened.
    - hi, still waiting for an answer on this. any news?
    - The claim has been approved. The money should arrive soon.
de:
  locales: [de_DE]
  cued: ["Meine {cue} lautet {value}.", "{cue}: {value}", "Als {cue} ist {value} hinterlegt."]
  bare: ["Bitte prüfen Sie {value} noch einmal.", "Im Formular steht {value}.", "Sie hatten nach {value} gefragt."]
  neutral: ["{cue}: {value}", "Als {cue} steht dort {value}."]
  cues: {name: Ansprechperson, email: E-Mail-Adresse, phone: Telefonnummer, card: Kartennummer, national_id: Identifikationsnummer, address: Anschrift, birth_date: Geburtsdatum, ip: IP-Adresse, secret: API-Kennung, order_number: Bestellnummer, invoice_number: Rechnungsnummer, delivery_date: Lieferdatum, price: Preis, quantity: Menge}
  texts:
    - Das Paket ist beschädigt angekommen. Der Inhalt scheint in Ordnung zu sein.
    - Ich kann mich nicht mehr anmelden. Die Seite bleibt einfach leer.
    - Warum wurde der Betrag zweimal abgebucht? Ich habe nur einmal bestellt.
    - Vielen Dank für die schnelle Antwort. Ich probiere es gleich aus.
fr:
  locales: [fr_FR]
  cued: ["Voici mon {cue} : {value}.", "{cue} : {value}", "Merci de noter comme {cue} {value}."]
  bare: ["Merci de vérifier {value} encore une fois.", "Le formulaire indique {value}.", "Nous avons {value} dans le dossier."]
  neutral: ["{cue} : {value}"]
  cues: {name: nom, email: adresse e-mail, phone: numéro de téléphone, card: numéro de carte, national_id: numéro de sécurité sociale, address: adresse, birth_date: date de naissance, ip: adresse IP, secret: jeton d'API, order_number: numéro de commande, invoice_number: numéro de facture, delivery_date: date de livraison, price: prix, quantity: quantité}
  texts:
    - Le colis est arrivé abîmé. Le contenu semble intact.
    - Je n'arrive plus à me connecter. La page reste blanche.
    - Pourquoi ai-je été débité deux fois ? Je n'ai passé qu'une commande.
    - Merci pour votre réponse rapide. Je vais essayer tout de suite.
es:
  locales: [es_ES, es_MX]
  cued: ["Mi {cue} es {value}.", "{cue}: {value}", "Como {cue} consta {value}."]
  bare: ["Por favor, revise {value} otra vez.", "En el formulario pone {value}.", "Tenemos {value} en el expediente."]
  neutral: ["{cue}: {value}"]
  cues: {name: nombre, email: correo electrónico, phone: teléfono, card: número de tarjeta, national_id: documento de identidad, address: dirección, birth_date: fecha de nacimiento, ip: dirección IP, secret: clave de API, order_number: número de pedido, invoice_number: número de factura, delivery_date: fecha de entrega, price: precio, quantity: cantidad}
  texts:
    - El paquete llegó dañado. El contenido parece estar bien.
    - No puedo iniciar sesión. La página se queda en blanco.
    - ¿Por qué me han cobrado dos veces? Solo hice un pedido.
    - Gracias por responder tan rápido. Lo probaré enseguida.
it:
  locales: [it_IT]
  cued: ["Come {cue} risulta {value}.", "{cue}: {value}"]
  bare: ["Per favore controlli di nuovo {value}.", "Sul modulo c'è scritto {value}."]
  neutral: ["{cue}: {value}"]
  cues: {name: nome, email: indirizzo e-mail, phone: numero di telefono, card: numero di carta, national_id: codice fiscale, address: indirizzo, birth_date: data di nascita, ip: indirizzo IP, secret: chiave API, order_number: numero d'ordine, delivery_date: data di consegna, price: prezzo}
  texts:
    - Il pacco è arrivato danneggiato. Il contenuto sembra a posto.
    - Non riesco più ad accedere. La pagina resta vuota.
    - Perché mi avete addebitato due volte? Ho fatto un solo ordine.
nl:
  locales: [nl_NL]
  cued: ["Mijn {cue} is {value}.", "{cue}: {value}"]
  bare: ["Wilt u {value} nog eens controleren?", "Op het formulier staat {value}."]
  neutral: ["{cue}: {value}"]
  cues: {name: naam, email: e-mailadres, phone: telefoonnummer, card: kaartnummer, national_id: burgerservicenummer, address: adres, birth_date: geboortedatum, ip: IP-adres, secret: API-sleutel, order_number: bestelnummer, delivery_date: leverdatum, price: prijs}
  texts:
    - Het pakket is beschadigd aangekomen. De inhoud lijkt in orde.
    - Ik kan niet meer inloggen. De pagina blijft leeg.
    - Waarom is het bedrag twee keer afgeschreven? Ik heb maar één keer besteld.
pt:
  locales: [pt_BR, pt_PT]
  cued: ["Como {cue} consta {value}.", "{cue}: {value}"]
  bare: ["Por favor, verifique {value} novamente.", "O formulário indica {value}."]
  neutral: ["{cue}: {value}"]
  cues: {name: nome, email: e-mail, phone: telefone, card: número do cartão, national_id: número de identificação, address: endereço, birth_date: data de nascimento, ip: endereço IP, secret: chave de API, order_number: número do pedido, delivery_date: data de entrega, price: preço}
  texts:
    - A encomenda chegou danificada. O conteúdo parece estar bem.
    - Não consigo entrar na conta. A página fica em branco.
    - Por que fui cobrado duas vezes? Só fiz um pedido.
zh:
  locales: [zh_CN]
  cued: ["我的{cue}是{value}。", "{cue}：{value}"]
  bare: ["请再核对一下{value}。", "表格上写的是{value}。"]
  neutral: ["{cue}：{value}"]
  cues: {name: 姓名, email: 邮箱, phone: 电话号码, card: 卡号, national_id: 身份证号, address: 地址, birth_date: 出生日期, ip: IP地址, secret: 密钥, order_number: 订单号, delivery_date: 送达日期, price: 价格}
  texts: [包裹到的时候已经破了。里面的东西好像没事。, 我登录不了。页面一直是空白的。, 为什么扣了两次款？我只下了一个订单。]
other:
  cued: ["{cue}: {value}"]
  bare: ["({value})", "{value}"]
  neutral: ["{cue}: {value}"]
