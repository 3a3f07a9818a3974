"""Common given names. They hint that a word is a person's name; a name need not be here to be read."""

from memory.english.words import words

FEMALE_NAMES = words(
    """abigail ada adriana agnes aisha alice alicia alison alma amanda amara amelia amina amy ana ananya angela
    anita ann anna anne annie anya astrid audrey ava barbara beatrice beatriz bella beth betty bianca brenda camila
    camille carla carmen carol caroline catherine cecilia charlotte chiara chloe christina christine claire clara
    claudia cynthia daniela deborah deepa denise diana diane divya donna dora dorothy edith elaine eleanor elena
    elisa eliza elizabeth ella ellen elsa emily emma erica erin esther eva eve evelyn farah fatima fiona freya
    gabriela gemma gina giulia gloria grace greta hana hannah heather heidi helen helena holly ida ines inés ingrid
    irene irina iris isabel isabella isla ivy jane janet jasmine jen jennifer jenny jess jessica jill joan joanna
    josephine joy joyce judith judy julia julie karen kate katherine kathy katie kavya keiko kelly kirsten laura
    lauren layla leah leila lena lily linda lisa liz lola louise lucia lucía lucy lydia maggie mara margaret maria
    maría mariam marie marina marta martha mary maya megan mei melanie melissa mia michelle mina mira miriam molly
    monica nadia nancy naomi natalia natalie natasha neha nicole nina nora olga olivia pam patricia paula petra
    phoebe pooja priya rachel rebecca rita rosa rose ruby ruth sally samantha sandra sara sarah sharon silvia
    simone sofia sonia sophia sophie stella stephanie sue susan tamara tanya tara teresa tess tina ursula valentina
    valerie vanessa vera veronica victoria wendy yasmin zainab zara zoe zoë"""
)
MALE_NAMES = words(
    """aaron abdul adam adrian ahmed aiden alan albert alberto alejandro alexander alfred ali amir amit anders andre
    andreas andrés andrew andy anthony anton antonio arjun arthur arun ben benjamin bernard bill bob brad brian bruce
    bruno callum carl carlos charles christian christopher colin connor craig dan daniel dave david dennis derek diego
    dmitri dominic donald doug dylan ed eduardo edward eli elias emeka emil eric erik ethan evan felix fernando
    francesco francisco frank fred gabriel gary george giovanni gordon graham greg gustavo hans harry hassan hector
    henrik henry hiroshi hugh hugo ian ibrahim igor isaac ivan jack jacob jake james jason javier jeff jeremy jim joe
    joel johan john jon jonas jonathan jorge jose josé joseph josh joshua juan julian justin karim karl keith ken kenji
    kevin kofi kwame kyle larry lars leo leon liam louis luca lucas luis lukas luke malik manuel marc marco marcus mario
    mark martin mateo matt matthew max michael miguel mike mohamed mohammed muhammad nathan neil nicholas nick nikhil
    nils noah oliver omar oscar oskar otto owen pablo patrick paul pedro pete peter phil philip pierre rafael rahul raj
    rajesh ravi raymond ricardo richard rick rob robert roberto roger rohan ron ross roy ryan samir samuel sanjay scott
    sean sebastian sergei simon stefan stephen steve steven sven tariq ted theo thomas tim timothy tobias todd tom tomas
    tomás tony victor vikram viktor vincent walter will william yusuf zach"""
)
GIVEN_NAMES = FEMALE_NAMES | MALE_NAMES | words(
    """alex andrea ari ash avery blake cameron casey charlie chris dana drew jamie jan jean jesse jin jo jordan kai kim
    lee leslie li lou mel morgan nico noor pat quinn riley robin rowan sam sasha shannon taylor terry wei yuki"""
)  # fmt: skip
